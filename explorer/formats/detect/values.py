"""Columns as ids and numbers, however they are spelled."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from explorer.formats.formulas import restore
from explorer.formats.options import ChoiceNeeded

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

NUMBER = r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?"
BLANK = r"(?i)[-–—?.]+|#?n/?a|<na>|na[nt]|null|none|nil|unknown|\\N"  # written for a missing value
FILLERS = (99, 999, 9999, -9, -99, -999, -9999)  # written for a missing rating
_OUT_OF = r"^([\d.,]+) ?(?:/|out of|of|von|sur|de) ?(\d+)(?: [a-zé]+)?$"
_WORDS = {"true": "1", "yes": "1", "y": "1", "x": "1", "✓": "1", "false": "0", "no": "0", "n": "0"}


def as_text(column: pd.Series) -> pd.Series:
    """Trimmed text, with gaps for blanks. A stored 17850.0 is 17850; written, it stays as it is."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(np.asarray(column), column.index)
    if column.dtype == object or pd.api.types.is_float_dtype(column):
        column = column.astype(object).map(cell_text, na_action="ignore")
    text = column.astype("str").str.strip()
    return text.mask(text == "")


def cell_text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, Decimal) and cell.is_finite():
        return f"{cell:f}".rstrip("0").rstrip(".") if "." in f"{cell:f}" else f"{cell:f}"
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def read_labels(column: pd.Series, from_text: bool = False) -> pd.Categorical:
    """Ids or titles. Only distinct values are cleaned, which is quick for millions of rows."""
    codes, written = distinct(column)
    if from_text:  # undo the two ways in which text is shielded from spreadsheets
        written = restore(written.str.replace(r'^="(.+)"$', r"\1", regex=True))
    if not written.str.isascii().all():  # macOS writes é as e and an accent
        written = written.str.normalize("NFC")
    merged, labels = pd.factorize(written)
    return pd.Categorical.from_codes(np.append(merged, -1).astype(np.int32)[codes], labels)


def read_numbers(column: pd.Series, decimal: str = "auto", *, counts: bool = False) -> Floats:
    """NaN stands for whatever is not a number. Among `counts`, "1.200" may well be a thousand."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    return _each_distinct(column, lambda text: _numbers(text, decimal, counts), np.nan)


def has_value(column: pd.Series, values: list[str]) -> Mask:
    """In any letter case. 99 is also 99.00, and "" is a blank."""
    wanted = pd.Series(values, dtype="str").str.normalize("NFC").str.lower()

    def plain(text: pd.Series) -> pd.Series:
        return text.str.replace(r"^(-?\d+)[.,]00?$", r"\1", regex=True)

    def matches(text: pd.Series) -> Mask:
        return plain(text.fillna("").str.normalize("NFC").str.lower()).isin(plain(wanted)).values

    return _each_distinct(column, matches, "" in values)


def mostly(text: pd.Series, pattern: str) -> bool:
    return bool(text.dropna().str.fullmatch(pattern).sum() > 0.7 * text.count())


def distinct(column: pd.Series) -> tuple[NDArray[np.intp], pd.Series]:
    codes, values = pd.factorize(as_text(column) if column.dtype == object else column)
    return codes, as_text(pd.Series(values, name=column.name))


def _each_distinct(
    column: pd.Series, read: Callable[[pd.Series], np.ndarray], missing: float
) -> np.ndarray:
    codes, text = distinct(column)
    return np.append(read(text), missing)[codes]


def _numbers(text: pd.Series, decimal: str, counts: bool = False) -> Floats:
    if text.dropna().str.fullmatch(r"-?[0-9]+(\.[0-9][0-9]?)?").all():  # under any decimal mark
        return text.astype(float).to_numpy()
    if not text.dropna().str.isascii().all():
        text = text.str.normalize("NFKC")  # such as full-width digits
    text = text.str.lower().replace(_WORDS).str.replace("[−–]", "-", regex=True)
    text = _out_of(text)
    text = text.str.replace(r"(\d) [a-z]+\.?$", r"\1", regex=True)  # "4 stars", "2 pcs"
    text = text.str.replace("[\\s\u00a0\u202f'’$€£¥%]", "", regex=True)
    text = text.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)  # accountants' minus signs
    if decimal == "auto":
        decimal = _decimal_mark(text.dropna(), counts)
    if decimal == "comma":
        text = text.str.replace(r"\.(\d{3})\b", r"\1", regex=True).str.replace(",", ".")
    else:
        text = text.str.replace(r",(\d{3})\b", r"\1", regex=True)
    readable = text.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})?")
    return np.array(pa.array(text.where(readable)).cast(pa.float64()).fill_null(np.nan))


def _out_of(text: pd.Series) -> pd.Series:
    """Ratings such as "4/5", "4 out of 5 stars" and "★★★★☆" are all 4."""
    if (stars := text.str.fullmatch("[★⭐☆\ufe0f ]+")).any():
        text = text.mask(stars, text.str.count("[★⭐]").fillna(0).astype(int).astype("str"))
    if not (scaled := text.str.fullmatch(_OUT_OF)).any():
        return text
    scales = text[scaled].str.replace(_OUT_OF, r"\2", regex=True)
    # 4/5 beside 8/10 cannot be compared as written, so only the commonest scale is read.
    usual = scaled & text.str.replace(_OUT_OF, r"\2", regex=True).eq(scales.mode().iloc[0])
    return text.mask(usual, text.str.replace(_OUT_OF, r"\1", regex=True))


def _decimal_mark(text: pd.Series, counts: bool) -> str:
    either = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
    sure = text[~either]
    if sure.str.fullmatch(r"[-+]?([\d.]*,\d+(e[-+]?\d+)?|\d{1,3}(\.\d{3}){2,})").any():
        return "comma"
    open_cases = text[either & (text.str.contains(",") | counts & ~text.str.endswith(".000"))]
    if len(open_cases) and not sure.str.contains(r"\d\.\d|,\d{3},").any():
        mark = "comma" if "," in open_cases.iloc[0] else "point"
        question = f'Is the {mark} in "{open_cases.iloc[0]}" ({text.name}) the decimal mark?'
        raise ChoiceNeeded(question, "decimal", ("comma", "point"))
    return "point"
