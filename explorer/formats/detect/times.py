"""Columns as times, however they are spelled."""

import re
import warnings
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.formats.detect.values import Floats, as_text, distinct, read_numbers
from explorer.formats.options import ChoiceNeeded
from explorer.graph.events import DAY, SECOND, Times

NO_TIME = np.iinfo(np.int64).min  # the integer behind NaT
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
}
_MONTH_AND_NUMBER = rf"(?i)^(?:({_MONTH})[-/ ]\d\d?|\d\d?[-/ ]({_MONTH}))$"
_UNIX_SECONDS = 1e8, 4e9  # from 1973 to 2096
_SHEET_DAYS = 32_874, 54_789  # a spreadsheet's numbers for 1990 and 2050
_SHEET_1970 = 25_569
_PACKED = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def read_times(column: pd.Series, date_order: str, notes: list[str]) -> tuple[Times, bool]:
    """The times, with NO_TIME for whatever is not one, and whether they are calendar times.

    Calendar times are microseconds since 1970. Others, such as week numbers, give only an order.
    """
    if pd.api.types.is_datetime64_any_dtype(column):
        return _microseconds(column), True
    if _mostly_match(column, _MONTH_AND_NUMBER):
        return _months_and_numbers(column, date_order, notes)
    column, name = _spelled_out(column), str(column.name)
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_integer_dtype(column):
        return _from_numbers(read_numbers(column), name)
    if column.dtype == "str" or pd.api.types.is_integer_dtype(column):
        for kind in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            try:
                pa.array(column.head(100)).cast(kind)  # a cast that fails is slow, so try a few
                cast = pa.array(column.mask(column == "") if column.dtype == "str" else column)
                times = np.asarray(cast.cast(kind).cast(pa.int64()).fill_null(NO_TIME))
                return _from_numbers(times, name) if kind == pa.int64() else (times, True)
            except pa.ArrowException:
                continue
    codes, text = distinct(column)
    if _are_numbers(text):
        times, dated = _from_numbers(read_numbers(text), name)
    else:
        times, dated = _dates(text, date_order, notes), True
    return np.append(times, NO_TIME)[codes], dated


def _mostly_match(column: pd.Series, pattern: str) -> bool:
    head = as_text(column.head(100)).dropna()
    if head.empty or not head.str.match(pattern).all():
        return False
    return bool(as_text(column).dropna().str.match(pattern).mean() > 0.9)


def _spelled_out(column: pd.Series) -> pd.Series:
    """Write in full the short dates that would pass for numbers."""
    for short, full in _SHORT_DATES.items():
        if _mostly_match(column, short):
            return as_text(column).str.replace(short, full, regex=True)
    return column


def _months_and_numbers(column: pd.Series, date_order: str, notes: list[str]) -> tuple[Times, bool]:
    """Spreadsheets show both January 2005 and the 5th of January as "Jan-05"."""
    codes, text = distinct(column)
    text = text.where(text.str.match(_MONTH_AND_NUMBER))
    names = text.str.replace(r"[^A-Za-z]", "", regex=True).str[:3]
    months = pd.to_datetime(names, format="%b").dt.month
    numbers = pd.to_numeric(text.str.replace(r"\D", "", regex=True))
    years = numbers + np.where(numbers < 70, 2000, 1900)
    if date_order in ("month-day", "day-first", "month-first"):
        notes.append(f"Dates in {text.name} have no year, so they were taken to be of one year.")
        order = (31 * months + numbers).astype("Int64").fillna(NO_TIME).to_numpy(np.int64)
        return np.append(order, NO_TIME)[codes], False
    # Recent months that follow one another would be an unlikely set of days.
    serial = (12 * years + months).dropna()
    is_run = 2 * serial.nunique() > np.ptp(serial) + 1 > 1 and numbers.min() > 12
    is_run = is_run and years.max() <= date.today().year
    if date_order == "auto" and not is_run and numbers.dropna().between(1, 31).all():
        question = f'In "{text.dropna().iloc[0]}" ({text.name}), is the number a year or a day?'
        raise ChoiceNeeded(question, "date_order", ("month-year", "month-day"))
    firsts = pd.to_datetime(pd.DataFrame({"year": years, "month": months, "day": 1}))
    return np.append(_microseconds(firsts), NO_TIME)[codes], True


def _from_numbers(numbers: Times | Floats, name: str) -> tuple[Times, bool]:
    known = np.isfinite(numbers) if numbers.dtype.kind == "f" else numbers != NO_TIME
    values = numbers if known.all() else numbers[known]
    dates = _as_calendar(values, name) if len(values) else None
    if dates is not None:
        values = dates
    elif values.dtype.kind == "f" and ((values % 1).any() or (np.abs(values) >= 2.0**62).any()):
        values = _ranks(values)
    times = np.full(len(numbers), NO_TIME)
    times[known] = values
    return times, dates is not None


def _as_calendar(values: np.ndarray, name: str) -> np.ndarray | None:
    """Microseconds, if these are dates such as 20240131, Unix times or a spreadsheet's days."""
    low, high = _UNIX_SECONDS
    least, most = values.min(), values.max()
    typical = np.median(values[:: len(values) // 1000 + 1])  # as a 0 may stand for no time
    if (form := _PACKED.get(len(str(int(most))))) and str(int(least))[:2] in ("19", "20"):
        codes, packed = pd.factorize(values)
        dates = pd.to_datetime(as_text(pd.Series(packed)), format=form, errors="coerce")
        if dates.notna().all():
            return _microseconds(dates)[codes]
    if low <= least < high and low * 1000 <= most < high * 1000:  # two sources, in two units
        in_seconds = values < high
        if (in_seconds | (values >= low * 1000)).all():
            return _scaled(np.where(in_seconds, values * 1000, values), 1000)
    for unit in (SECOND, 1000, 1, 1e-3):
        if (
            typical * unit >= low * SECOND
            and float(max(most, -float(least))) * unit < high * SECOND
        ):
            return _scaled(values, unit)
    is_named = re.search(r"(?i)dat[eu]|fecha", name) or (values % 1).any()
    if is_named and _SHEET_DAYS[0] <= least and most < _SHEET_DAYS[1]:
        return _scaled(values - _SHEET_1970, DAY // SECOND) * SECOND
    return None


def _scaled(values: np.ndarray, unit: float) -> np.ndarray:
    if values.dtype.kind == "f":
        return np.round(values * unit).astype(np.int64)
    return values * unit if unit >= 1 else values // round(1 / unit)


def _are_numbers(text: pd.Series) -> bool:
    written = text.dropna()
    dates = written.str.fullmatch(DATE)
    return bool(written.str.fullmatch("[0-9.,'eE+ \u00a0\u202f]+")[~dates].sum() > dates.sum())


def _dates(text: pd.Series, date_order: str, notes: list[str]) -> Times:
    written = text.dropna()
    two_ways = written[written.str.match(_DAY_AND_MONTH)]
    if date_order not in _AS_ISO:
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
    notes.append(
        f"Dates in {text.name} may be day-first or month-first; both give one order. "
        "They were read as day-first."
    )
    return orders[0]


def _may_be_year_first(dates: pd.Series) -> bool:
    """In 24/01/31, 24/02/01 and so on, the first number varies as little as a year would."""
    if not dates.str.match(r"\d\d[-/](0\d|1[012])[-/]([0-2]\d|3[01])\b").all():
        return False
    first, last = (dates.str[at : at + 2].astype(int) for at in (0, 6))
    return bool(np.ptp(first) + 3 < np.ptp(last))


def _parse_dates(text: pd.Series, date_order: str) -> Times:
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


def _microseconds(moments: pd.Series) -> Times:
    return np.array(pd.DatetimeIndex(moments).as_unit("us").asi8)


def _ranks(values: np.ndarray) -> NDArray[np.intp]:
    return np.unique(values, return_inverse=True)[1]
