"""Reading a student's numbers, and telling a right answer from a known slip."""

import ast
import math
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.errors import InputError

Numbers = Sequence[float]

NEVER = math.inf
MOST_CHARACTERS = 100
_ROUNDING = 0.0051  # two decimals
_ROUNDING_ON_THE_WAY = 0.011
_NEAR = 0.05
_SIGNS = str.maketrans("−–×·÷,", "--**/.")
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


class Mark(NamedTuple):
    right: bool
    message: str


@dataclass(frozen=True)
class Question:
    label: str
    answer: Numbers  # one number, or a vector
    slips: dict[str, Numbers]  # what to say of each known wrong answer; the likeliest first
    working: str
    whole: bool = False  # the answer is a count

    def mark(self, texts: Sequence[str]) -> Mark:
        try:
            given = [read_number(text) for text in texts]
        except InputError as error:
            return Mark(False, str(error))
        right = Mark(True, "Right.")
        if self._within(given, self.answer, _ROUNDING):
            return right
        for message, slip in self.slips.items():
            if self._within(given, slip, _ROUNDING):
                return Mark(False, message)
        if self._within(given, self.answer, _ROUNDING_ON_THE_WAY):
            return right
        if self._within(given, self.answer, _NEAR):
            return Mark(False, "Close. Keep more decimals on the way, and give at least two.")
        return Mark(False, "Not yet. Try again, or open the working.")

    def _within(self, given: Numbers, wanted: Numbers, gap: float) -> bool:
        return np.allclose(given, wanted, rtol=0, atol=0 if self.whole else gap)


def read_number(text: str) -> float:
    """Read `0.71`, `0,71`, `1/2`, `1/sqrt(2)`, `1/2 + 1/(2√2)` or `never`."""
    source = text.strip().lower().translate(_SIGNS)
    if source == "never":
        return NEVER
    if not source:
        raise InputError("Fill in both coordinates.")
    source = re.sub(r"√\s*([\d.]+)", r"sqrt(\1)", source.replace("sqrt", "√")).replace("√", "sqrt")
    source = re.sub(r"(?<=[\d)])\s*(?=sqrt)", "*", source)
    try:
        value = _value(ast.parse(source[:MOST_CHARACTERS], mode="eval").body)
    except (SyntaxError, ValueError, KeyError, ArithmeticError):
        value = math.nan
    if not math.isfinite(value) or len(source) > MOST_CHARACTERS:
        raise InputError(f'"{text[:30]}" is not a number. Write 0.5, 1/2 or 1/sqrt(4).')
    return value


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return -_value(operand) if isinstance(sign, ast.USub) else _value(operand)
        case ast.BinOp(left=left, op=sign, right=right):
            return _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.Call(func=ast.Name(id="sqrt"), args=[inside], keywords=[]):
            return math.sqrt(_value(inside))
    raise ValueError("not arithmetic")


def written(value: float | np.ndarray) -> str:
    """A number or a vector, with up to four decimals."""
    if np.ndim(value):
        return f"[{', '.join(map(written, np.asarray(value)))}]"
    return f"{round(float(value), 4) + 0:g}".replace("-", "−")
