"""Columns as ids and numbers, however they are spelled."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from explorer.formats.options import ChoiceNeeded

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

NUMBER = r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?"
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"(?i)(\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?日?|\d\d?[-/.] ?\d\d?[-/.] ?\d{2,4})([ T,].*)?"
    rf"|(\S+ )?(\d\d?\w*[ ./-]+{MONTH}|{MONTH}[ .]+\d\d?\w*)[ .,/-]+\d\d.*"
    r"|(\S+ )?\d\d?[ .-]+(de )?[^\d\s.,/:-]{3,12}[ .,-]+(de )?(19|20)\d\d\b.*"
)
BLANK = r"(?i)[-–—?.]+|#?n/?a|<na>|na[nt]|null|none|nil|unknown|\\N"  # written for a missing value
FILLERS = (99, 999, 9999, -9, -99, -999, -9999)  # written for a missing rating
_OUT_OF = r"^([\d.,]+) ?(?:/|out of|of|von|sur|de) ?(\d+)(?: [a-zé]+)?$"
_TICKS = dict.fromkeys(["true", "wahr", "yes", "y", "x", "✓"], "1")
_TICKS |= dict.fromkeys(["false", "falsch", "no", "n"], "0")


def as_text(column: pd.Series) -> pd.Series:
    """Trimmed text, with gaps for blanks. A stored 17850.0 is 17850; written, it stays as it is."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(np.asarray(column), column.index, name=column.name)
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


def distinct(column: pd.Series) -> tuple[NDArray[np.intp], pd.Series]:
    """Each row's code, and each code's text. Reading only the latter is quick for any size."""
    codes, values = pd.factorize(as_text(column) if column.dtype == object else column)
    # The code of a missing value is -1, so a gap goes last.
    return codes, as_text(pd.Series(values, name=column.name)).reindex(range(len(values) + 1))


def mostly(text: pd.Series, pattern: str) -> bool:
    return bool(text.dropna().str.fullmatch(pattern).sum() > 0.7 * text.count())


def has_value(column: pd.Series, values: list[str]) -> Mask:
    """Compare in any letter case. 99 is also 99.00, and "" is a blank."""
    codes, text = distinct(column)
    found, wanted = (
        each.str.normalize("NFC").str.lower().str.replace(r"^(-?\d+)[.,]00?$", r"\1", regex=True)
        for each in (text.fillna(""), pd.Series(values, dtype="str"))
    )
    return found.isin(wanted).to_numpy()[codes]


def read_numbers(column: pd.Series, decimal: str = "auto", *, counts: bool = False) -> Floats:
    """NaN stands for whatever is not a number. Among `counts`, "1.200" may well be a thousand."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    codes, text = distinct(column)
    if not text.dropna().str.fullmatch(r"-?[0-9]+(\.[0-9][0-9]?)?").all():
        text = _bare(text)
        if (_decimal_mark(text.dropna(), counts) if decimal == "auto" else decimal) == "comma":
            text = text.str.replace(r"\.(\d{3})\b", r"\1", regex=True).str.replace(",", ".")
        else:
            text = text.str.replace(r",(\d{3})\b", r"\1", regex=True)
        text = text.where(text.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})?"))
    return np.asarray(pa.array(text).cast(pa.float64()).fill_null(np.nan))[codes]


def _bare(text: pd.Series) -> pd.Series:
    """Without units and scales: "4/5", "4 out of 5 stars", "★★★★☆" and "$4" are all 4."""
    if not text.dropna().str.isascii().all():
        text = text.str.normalize("NFKC")  # such as full-width digits
        stars = text.str.count("[★⭐]").fillna(0).astype(int).astype("str")
        text = text.mask(text.str.fullmatch("[★⭐☆\ufe0f ]+"), stars)
    text = text.str.lower().replace(_TICKS).str.replace("[−–]", "-", regex=True)
    # 4/5 beside 8/10 cannot be compared as written, so only the commonest scale is read.
    scales = text.where(text.str.fullmatch(_OUT_OF)).str.replace(_OUT_OF, r"\2", regex=True)
    text = text.mask(scales.isin(scales.mode()[:1]), text.str.replace(_OUT_OF, r"\1", regex=True))
    text = text.str.replace(r"(\d) [a-z]+\.?$", r"\1", regex=True)  # "4 stars", "2 pcs"
    text = text.str.replace("[\\s\u00a0\u202f'’$€£¥%]", "", regex=True)
    return text.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)  # accountants' minus signs


def _decimal_mark(text: pd.Series, counts: bool) -> str:
    either = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
    sure = text[~either]
    if sure.str.fullmatch(r"[-+]?([\d.]*,\d+(e[-+]?\d+)?|\d{1,3}(\.\d{3}){2,})").any():
        return "comma"
    unclear = text[either & (text.str.contains(",") | counts & ~text.str.endswith(".000"))]
    if len(unclear) and not sure.str.contains(r"\d\.\d|,\d{3},").any():
        question = f'"{unclear.iloc[0]}" ({text.name}) reads two ways. What is the decimal mark?'
        raise ChoiceNeeded(question, "decimal", ("comma", "point"))
    return "point"
