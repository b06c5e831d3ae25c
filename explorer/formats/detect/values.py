"""Columns as ids, numbers and times, however they are spelled."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.formats.formulas import restore
from explorer.formats.options import ChoiceNeeded

Floats = NDArray[np.float64]

NO_TIME = np.iinfo(np.int64).min  # the integer behind NaT
NUMBER = r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?"
_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    "|nov(ember)?|dec(ember)?"
)
DATE = (
    r"(?i)(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d{2,4})([ T,].*)?"
    rf"|(\w+,? )?(\d\d?\w*[ .-]+({_MONTH})|({_MONTH})[ .]+\d\d?\w*)[ .,-]+\d\d.*"
)
_DAY_AND_MONTH = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b,?"
# The < marks a rewritten date, until its century is added.
_AS_ISO = {"day-first": r"<\3-\2-\1", "month-first": r"<\3-\1-\2", "year-first": r"<\1-\2-\3"}
_SHORT_DATES = {
    r"^([0-3]?\d)([0-3]\d)((?:19|20)\d\d)$": r"\1/\2/\3",  # 31012024
    r"^(0?[1-9]|1[012])\.((?:19|20)\d\d)$": r"\2-\1-01",  # 12.2023
    r"^([A-Za-z]{3}-\d\d)$": r"01-\1",  # Dec-23
}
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
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def read_labels(column: pd.Series, from_text: bool = False) -> pd.Categorical:
    """Ids or titles. Only distinct values are cleaned, which is quick for millions of rows."""
    codes, written = _distinct(column)
    if from_text:  # undo the two ways in which text is shielded from spreadsheets
        written = restore(written.str.replace(r'^="(.+)"$', r"\1", regex=True))
    merged, labels = pd.factorize(written)
    return pd.Categorical.from_codes(np.append(merged, -1).astype(np.int32)[codes], labels)


def read_numbers(column: pd.Series, decimal: str = "auto") -> Floats:
    """NaN stands for whatever is not a number."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    return _each_distinct(column, lambda text: _numbers(text, decimal), np.nan)


def read_times(column: pd.Series, date_order: str, notes: list[str]) -> NDArray[np.int64]:
    """Integers in the order of the times, and NO_TIME for whatever is not a time."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return _microseconds(column)
    column = _spelled_out(column)
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_integer_dtype(column):
        return _whole(read_numbers(column))
    if column.dtype == "str" or pd.api.types.is_integer_dtype(column):
        for kind in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            try:
                pa.array(column.head(100)).cast(kind)  # a cast that fails is slow, so try a few
                cast = pa.array(column.mask(column == "") if column.dtype == "str" else column)
                times = np.asarray(cast.cast(kind).cast(pa.int64()).fill_null(NO_TIME))
                return _in_one_unit(times) if kind == pa.int64() else times
            except pa.ArrowException:
                continue
    return _each_distinct(column, lambda text: _times(text, date_order, notes), NO_TIME)


def _spelled_out(column: pd.Series) -> pd.Series:
    """Write in full the short dates that would pass for numbers, or for days without a year."""
    head = as_text(column.head(100)).dropna()
    for short, full in _SHORT_DATES.items():
        if len(head) and head.str.match(short).all():
            text = as_text(column)
            if text.dropna().str.match(short).mean() > 0.9:
                return text.str.replace(short, full, regex=True)
    return column


def _in_one_unit(times: NDArray[np.int64]) -> NDArray[np.int64]:
    """Unix times from two sources may be in seconds and in milliseconds."""
    if times.max(initial=0) < 5e11 or times.min() >= 3e9:
        return times
    seconds, milliseconds = ((times >= 5e8 * unit) & (times < 3e9 * unit) for unit in (1, 1000))
    is_mix = (seconds | milliseconds | (times == NO_TIME)).all()  # all from 1985 to 2065
    return np.where(seconds, times * 1000, times) if is_mix else times


def _distinct(column: pd.Series) -> tuple[NDArray[np.intp], pd.Series]:
    codes, values = pd.factorize(as_text(column) if column.dtype == object else column)
    return codes, as_text(pd.Series(values, name=column.name))


def _each_distinct(
    column: pd.Series, read: Callable[[pd.Series], np.ndarray], missing: float
) -> np.ndarray:
    codes, text = _distinct(column)
    return np.append(read(text), missing)[codes]


def _numbers(text: pd.Series, decimal: str) -> Floats:
    if not text.dropna().str.isascii().all():
        text = text.str.normalize("NFKC")  # such as full-width digits
    text = text.str.lower().replace(_WORDS).str.replace("[−–]", "-", regex=True)
    text = text.str.replace(r"(\d) [a-z]+\.?$", r"\1", regex=True)  # "4 stars", "2 pcs"
    text = text.str.replace("[\\s\u00a0\u202f'’$€£¥%]", "", regex=True)
    text = text.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)  # accountants' minus signs
    if decimal == "auto":
        decimal = _decimal_mark(text.dropna())
    if decimal == "comma":
        text = text.str.replace(r"\.(\d{3})\b", r"\1", regex=True).str.replace(",", ".")
    else:
        text = text.str.replace(r",(\d{3})\b", r"\1", regex=True)
    readable = text.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})?")
    return np.array(pa.array(text.where(readable)).cast(pa.float64()).fill_null(np.nan))


def _decimal_mark(text: pd.Series) -> str:
    either = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
    sure = text[~either]
    if sure.str.fullmatch(r"[-+]?([\d.]*,\d+(e[-+]?\d+)?|\d{1,3}(\.\d{3}){2,})").any():
        return "comma"
    open_cases = text[either & text.str.contains(",")]
    if len(open_cases) and not sure.str.contains(r"\d\.\d|,\d{3},").any():
        question = f'Is the comma in "{open_cases.iloc[0]}" ({text.name}) the decimal mark?'
        raise ChoiceNeeded(question, "decimal", ("comma", "point"))
    return "point"


def _times(text: pd.Series, date_order: str, notes: list[str]) -> NDArray[np.int64]:
    written = text.dropna()
    dates = written.str.fullmatch(DATE)
    if written.str.fullmatch(r"[\d.,'eE+ \u00a0\u202f]+")[~dates].sum() > dates.sum():
        return _whole(_numbers(text, "auto"))
    two_ways = written[written.str.match(_DAY_AND_MONTH)]
    if date_order == "auto":
        date_order = _date_order(two_ways, text, notes) if len(two_ways) else "day-first"
    times = _parse_dates(text, date_order)
    if len(two_ways) and (times == NO_TIME)[two_ways.index].all():
        raise InputError(f'"{two_ways.iloc[0]}" ({text.name}) is not a {date_order} date.')
    return times


def _date_order(two_ways: pd.Series, text: pd.Series, notes: list[str]) -> str:
    day_first = two_ways[two_ways.str.match(r"(1[3-9]|[23]\d)\D")]
    month_first = two_ways[two_ways.str.match(r"\d+\D+(1[3-9]|[23]\d)\D")]
    orders = ("day-first", "month-first")
    if _may_be_year_first(two_ways):
        question = f'In "{two_ways.iloc[0]}" ({text.name}), which number is the year?'
        raise ChoiceNeeded(question, "date_order", ("year-first", *orders))
    if len(day_first) and len(month_first):
        mixed = f'{text.name} has both "{day_first.iloc[0]}" and "{month_first.iloc[0]}".'
        raise ChoiceNeeded(f"{mixed} Does the day or the month come first?", "date_order", orders)
    if len(day_first) or len(month_first):
        return orders[0] if len(day_first) else orders[1]
    if two_ways.str.match(r"\d+\.").all():  # no country writes month.day.year
        return orders[0]
    one_way, other_way = (_ranks(_parse_dates(text, order)) for order in orders)
    if not np.array_equal(one_way, other_way):
        unclear = two_ways[_parse_dates(two_ways, orders[0]) != _parse_dates(two_ways, orders[1])]
        question = f'In "{unclear.iloc[0]}" ({text.name}), does the day or the month come first?'
        raise ChoiceNeeded(question, "date_order", orders)
    notes.append(f"Dates in {text.name} may be day-first or month-first; both give one order.")
    return orders[0]


def _may_be_year_first(dates: pd.Series) -> bool:
    """In 24/01/31, 24/02/01 and so on, the first number varies as little as a year would."""
    if not dates.str.match(r"\d\d[-/](0\d|1[012])[-/]([0-2]\d|3[01])\b").all():
        return False
    first, last = (dates.str[at : at + 2].astype(int) for at in (0, 6))
    return bool(np.ptp(first) + 3 < np.ptp(last))


def _parse_dates(text: pd.Series, date_order: str) -> NDArray[np.int64]:
    text = text.str.replace(_DAY_AND_MONTH, _AS_ISO[date_order], regex=True)
    for short_year, century in ((r"^<([0-6]\d-)", r"20\1"), (r"^<([7-9]\d-)", r"19\1")):
        text = text.str.replace(short_year, century, regex=True)
    text = text.str.removeprefix("<").where(text.str.contains(r"\d"))  # not "now" or "May"
    text = text.mask(text.str.match(r"\d{4}-(1[3-9]|[2-9]\d)-"))  # pandas would swap it silently
    with warnings.catch_warnings(action="ignore"):
        # The first value's format is quick; the rest, if any, are parsed one at a time.
        times = _microseconds(pd.to_datetime(text, errors="coerce", utc=True))
        rest = times == NO_TIME
        times[rest] = _microseconds(
            pd.to_datetime(text[rest], errors="coerce", utc=True, format="mixed")
        )
    return times


def _microseconds(moments: pd.Series) -> NDArray[np.int64]:
    return np.array(pd.DatetimeIndex(moments).as_unit("us").asi8)


def _whole(numbers: Floats) -> NDArray[np.int64]:
    """Fractional or huge times become their ranks, since only the order is used."""
    known = np.isfinite(numbers)
    values = numbers[known]
    fit = not (values % 1).any() and (np.abs(values) < 2.0**62).all()
    times = np.full(len(numbers), NO_TIME)
    times[known] = values if fit else _ranks(values)
    return times


def _ranks(values: np.ndarray) -> NDArray[np.intp]:
    return np.unique(values, return_inverse=True)[1]
