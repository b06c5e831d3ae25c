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
_EXACT = 1e-4
_FEWEST_DECIMALS = 2
_ROUNDING_ON_THE_WAY = 0.011
_NEAR = 0.05
_PLAIN = re.compile(r"[-+]?\d*(?:\.(\d*))?")
_OPEN_DIVISOR = re.compile(r"/\s*([\d.]+)\s*√\s*([\d.]+|\([^()]*\))")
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
    one_step: bool = False  # no earlier step can have been rounded

    def mark(self, texts: Sequence[str]) -> Mark:
        try:
            given = [read_number(text) for text in texts]
        except InputError as error:
            return Mark(False, str(error))
        if self._matches(texts, given, self.answer):
            return Mark(True, "Right.")
        if slips := [say for say, slip in self.slips.items() if self._matches(texts, given, slip)]:
            advice = slips[0]
        elif self._rounded_on_the_way(texts, given):
            return Mark(True, "Right.")
        elif not self.whole and np.allclose(given, self.answer, rtol=0, atol=_NEAR):
            advice = "Close. Check each number, and keep at least two decimals."
        else:
            advice = "Not yet. Try again."
        if NEVER not in given and None in map(_decimals, texts):  # a formula may be misread
            advice = f"Read as {written(np.squeeze(given))}. {advice}"
        return Mark(False, advice)

    def _matches(self, texts: Sequence[str], given: Numbers, wanted: Numbers) -> bool:
        """A formula must be exact. A decimal may be rounded, or cut off, at its last place."""

        def matches(text: str, value: float, goal: float) -> bool:
            places = _decimals(text)
            if self.whole or math.isinf(value):
                return value == goal
            if places is None:
                return abs(value - goal) <= _EXACT
            unit = 10 ** -max(places, _FEWEST_DECIMALS)
            cut_off = math.trunc(round(goal / unit, 3)) * unit
            return abs(value - goal) <= 0.51 * unit or math.isclose(value, cut_off)

        return all(map(matches, texts, given, wanted))

    def _rounded_on_the_way(self, texts: Sequence[str], given: Numbers) -> bool:
        def may_be(text: str, value: float, goal: float) -> bool:
            is_round = abs(goal - round(goal, _FEWEST_DECIMALS)) < 1e-6
            slack = _ROUNDING_ON_THE_WAY / (2 if is_round else 1)
            return abs(value - goal) <= (slack if "." in _plain_signs(text) else _EXACT)

        return not (self.whole or self.one_step) and all(map(may_be, texts, given, self.answer))


def _plain_signs(text: str) -> str:
    return text.strip().lower().translate(_SIGNS).replace("sqrt", "√")


def _decimals(text: str) -> int | None:
    """Return the number of decimal places, or None for a formula."""
    plain = _PLAIN.fullmatch(_plain_signs(text))
    return len(plain[1] or "") if plain else None


def read_number(text: str) -> float:
    """Read `0.71`, `0,71`, `1/2`, `1/sqrt(2)`, `1/2 + 1/(2√2)` or `never`."""
    source = _plain_signs(text)
    if source == "never":
        return NEVER
    if not source:
        raise InputError("Fill in both coordinates.")
    if open_divisor := _OPEN_DIVISOR.search(source):
        factor, root = open_divisor.groups()
        either = f"/({factor}√{root}) or /{factor}×√{root}"
        raise InputError(f"Is √{root} under the bar? Write {either}.")
    source = re.sub(r"√\s*([\d.]+)", r"sqrt(\1)", source).replace("√", "sqrt")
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
    """Write a number or a vector with up to four decimals."""
    if np.ndim(value):
        return f"[{', '.join(map(written, np.asarray(value)))}]"
    return f"{round(float(value), 4) + 0:g}".replace("-", "−")
