"""Columns as times. A value is a time, no time (a blank or a placeholder), or unreadable."""

import re
import warnings
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from explorer.formats.detect.values import BLANK, Floats, Mask, as_text, distinct, read_numbers
from explorer.formats.options import ChoiceNeeded
from explorer.graph.events import DAY, NO_TIME, SECOND, Times

_WORD = r"[^\d\s.,/:-]{3,12}"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"(?i)(\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?日?|\d\d?[-/.] ?\d\d?[-/.] ?\d{2,4})([ T,].*)?"
    rf"|(\S+ )?(\d\d?\w*[ ./-]+{_MONTH}|{_MONTH}[ .]+\d\d?\w*)[ .,/-]+\d\d.*"
    rf"|(\S+ )?\d\d?[ .-]+(de )?{_WORD}[ .,-]+(de )?(19|20)\d\d\b.*"
)
_CLOCK = (
    r"^(?P<day>.*?)[ T:_](?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s?"
    r"(?i:(?P<half>[ap])\.? ?m\b\.?|uhr)? ?(?P<zone>[A-Z]{0,3} ?[+-]\d[\d:]*|[A-Z]{1,5}\b)?"
    r"(?P<rest>[^(\[]*)"
)
_THREE_NUMBERS = r"^\D*(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\D*$"
_ORDERS = {"day-first": "%d/%m/%Y", "month-first": "%m/%d/%Y", "year-first": "%Y/%m/%d"}
_MONTH_AND_NUMBER = rf"(?i){_MONTH}[-/ ]\d\d?|\d\d?[-/ ]{_MONTH}"
# Dates that would pass for numbers, and how to write them in full.
_SHORT_DATES = {
    r"^([0-3]?\d)([0-3]\d)((?:19|20)\d\d)$": r"\1/\2/\3",  # 31012024
    r"^(0?[1-9]|1[012])\.((?:19|20)\d\d)$": r"\2-\1-01",  # 12.2023
}
_PACKED = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_UNIX_UNITS = (SECOND, 1000, 1, 1e-3)  # in microseconds
_UNIX_SPAN = 1e8 * SECOND, 4e9 * SECOND  # from 1973 to 2096
_SHEET_SPAN, _SHEET_1970 = (32_874, 54_789), 25_569  # a spreadsheet's days: 1990, 2050 and 1970
# What databases and spreadsheets write for "never" or "unknown".
_NEVER = np.datetime64("2099", "us").astype(int)
_ZERO_DAYS = ["0001-01-01", "1601-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01"]
_ZERO_DAYS += ["1969-12-31", "1970-01-01"]
_ZERO_TEXT = r"-1|[0\W]+|.*\b(0001|9999|1900-01-00|00?\W0?1\W1900|1\W0\W1900)(\b.*)?"
_NEVER_NUMBERS = [99991231, 19000101, 2958465, 253402300799, 253402300799000, 253402300799999]
_MOST_FAILURES = 20


@dataclass(frozen=True)
class Timing:
    times: Times  # microseconds since 1970 if `dated`, and otherwise only an order
    unreadable: Mask  # these have NO_TIME, as blanks and placeholders do
    dated: bool = True


def read_times(column: pd.Series, date_order: str) -> Timing:
    if pd.api.types.is_datetime64_any_dtype(column):
        return _calendar(_microseconds(column))
    head, name = as_text(column.head(100)).dropna(), str(column.name)
    for short, full in _SHORT_DATES.items():
        if len(head) and head.str.match(short).mean() > 0.5:
            column = as_text(column).str.replace(short, full, regex=True)
    if pd.api.types.is_float_dtype(column):
        return _from_numbers(read_numbers(column), name)
    # Whole numbers and ISO dates, the usual spellings in large files, are cast all at once.
    is_plain = column.dtype == "str" or pd.api.types.is_integer_dtype(column)
    for kind in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")) if is_plain else ():
        try:
            pa.array(head).cast(kind)  # a cast that fails is slow, so try a few
            cast = pa.array(column.mask(column == "") if column.dtype == "str" else column)
            times = np.asarray(cast.cast(kind).cast(pa.int64()).fill_null(NO_TIME))
        except pa.ArrowException:
            continue
        return _from_numbers(times, name) if kind == pa.int64() else _calendar(times)
    codes, text = distinct(column)
    found = _from_text(text.mask(text.str.fullmatch(BLANK)), date_order)
    times, unreadable = np.append(found.times, NO_TIME), np.append(found.unreadable, False)
    return Timing(times[codes], unreadable[codes], found.dated)


def _from_text(text: pd.Series, date_order: str) -> Timing:
    are_numbers = text.str.fullmatch("[0-9.,'eE+ \u00a0\u202f]+") & ~text.str.fullmatch(DATE)
    if are_numbers.sum() > text.count() / 2:
        found = _from_numbers(numbers := read_numbers(text), str(text.name))
        words = np.isnan(numbers) & text.notna().to_numpy()
        return Timing(found.times, found.unreadable | words, found.dated)
    text = text.mask(text.str.fullmatch(_ZERO_TEXT) & ~text.str.contains(r"\b(19[1-9]|20\d)\d\b"))
    if text.str.fullmatch(_MONTH_AND_NUMBER).sum() > text.count() / 2:
        times, dated = _months_and_numbers(text, date_order)
        return Timing(times, (times == NO_TIME) & text.notna().to_numpy(), dated)
    times = _moments(text, date_order)
    return _calendar(times, (times == NO_TIME) & text.notna().to_numpy())


def _calendar(times: Times, unreadable: Mask | None = None) -> Timing:
    zero_days = np.array(_ZERO_DAYS, "datetime64[D]").astype(int)
    stand_in, early = times >= _NEVER, np.flatnonzero(times < DAY)
    if len(early) < len(times):  # a simulation's clock may never leave the first day of 1970
        stand_in[early] = np.isin(times[early] // DAY, zero_days)
    unreadable = np.zeros(len(times), bool) if unreadable is None else unreadable
    return Timing(np.where(stand_in, NO_TIME, times), unreadable)


def _from_numbers(numbers: Times | Floats, name: str) -> Timing:
    """Dates such as 20240131, Unix times, or a spreadsheet's days. Others give only an order."""
    known = np.isfinite(numbers) if numbers.dtype.kind == "f" else numbers != NO_TIME
    usable = known & (numbers > 0) & ~np.isin(numbers, _NEVER_NUMBERS)
    values, times = numbers[usable], np.full(len(numbers), NO_TIME)
    typical = str(int(values[len(values) // 2])) if len(values) else ""
    readings = [_unix_times, _sheet_days] if re.search("(?i)dat[eu]|fecha", name) else [_unix_times]
    if len(typical) in _PACKED and typical.startswith(("19", "20")):
        readings.insert(0, _packed_dates)
    if numbers.dtype.kind == "f" and (values % 1).any():
        readings.append(_sheet_days)
    for reading in readings if len(values) else ():
        if ((dates := reading(values)) != NO_TIME).mean() > 0.7:
            times[usable] = dates
            return _calendar(times, usable & (times == NO_TIME))
    steps = numbers[known]
    if steps.dtype.kind == "f" and ((steps % 1).any() or (np.abs(steps) >= 2.0**62).any()):
        steps = np.unique(steps, return_inverse=True)[1]
    times[known] = steps
    return Timing(times, np.zeros(len(times), bool), dated=False)


def _packed_dates(values: np.ndarray) -> Times:
    codes, text = distinct(pd.Series(values))
    form = _PACKED[len(str(int(values[len(values) // 2])))]
    return _microseconds(pd.to_datetime(text, format=form, errors="coerce"))[codes]


def _unix_times(values: np.ndarray) -> Times:
    """Each value's size tells its unit, as joined files may mix seconds and milliseconds."""
    times = np.full(len(values), NO_TIME)
    for unit in _UNIX_UNITS:
        fits = (values >= _UNIX_SPAN[0] / unit) & (values < _UNIX_SPAN[1] / unit)
        times[fits] = np.round(values[fits] * unit) if unit >= 1 else values[fits] // 1000
    return times


def _sheet_days(values: np.ndarray) -> Times:
    fits = (values >= _SHEET_SPAN[0]) & (values < _SHEET_SPAN[1])
    seconds = np.round((np.where(fits, values, 0) - _SHEET_1970) * (DAY // SECOND))
    return np.where(fits, seconds.astype(np.int64) * SECOND, NO_TIME)


def _months_and_numbers(text: pd.Series, date_order: str) -> tuple[Times, bool]:
    """Spreadsheets show both January 2005 and the 5th of January as "Jan-05"."""
    text = text.where(text.str.fullmatch(_MONTH_AND_NUMBER))
    names = text.str.replace(r"[^A-Za-z]", "", regex=True).str[:3]
    months = pd.to_datetime(names, format="%b").dt.month
    numbers = pd.to_numeric(text.str.replace(r"\D", "", regex=True))
    if date_order in ("month-day", "day-first", "month-first"):
        return (31 * months + numbers).astype("Int64").fillna(NO_TIME).to_numpy(np.int64), False
    years = numbers + np.where(numbers < 70, 2000, 1900)
    # Recent months that follow one another would be an unlikely set of days.
    serial = (12 * years + months).dropna()
    is_run = 2 * serial.nunique() > np.ptp(serial) + 1 > 1 and numbers.min() > 12
    is_run = is_run and years.max() <= date.today().year
    if date_order == "auto" and not is_run and numbers.dropna().between(1, 31).all():
        question = f'In "{text.dropna().iloc[0]}" ({text.name}), is the number a year or a day?'
        raise ChoiceNeeded(question, "date_order", ("month-year", "month-day"))
    return _microseconds(pd.to_datetime(dict(year=years, month=months, day=1))), True  # noqa: C408


def _moments(text: pd.Series, date_order: str) -> Times:
    """The day and the clock are read apart, since even a huge column has few distinct days."""
    found = compute.extract_regex(pa.array(text.str.replace("\u202f", " ")), _CLOCK)
    parts = pa.table(found.flatten(), [field.name for field in found.type]).to_pandas()
    days = _days((parts["day"] + parts["rest"]).fillna(text).rename(text.name), date_order)
    hour, minute, second = (
        np.nan_to_num(read_numbers(parts[name].str.replace(",", "."), "point"))
        for name in ("hour", "minute", "second")
    )
    half = parts["half"].str.lower()
    hour = np.where(half.isin(["a", "p"]), hour % 12 + 12 * (half == "p"), hour)
    codes, zones = distinct(parts["zone"])
    noons = _in_any_language("1970-01-01 12:00 " + zones.fillna("UTC"))
    offsets = np.append(np.where(noons == NO_TIME, np.nan, noons - DAY // 2), 0)[codes]
    clocks = np.round((3600 * hour + 60 * minute + second) * SECOND) + offsets
    sound = (days != NO_TIME) & (hour <= 24) & (minute < 60) & np.isfinite(clocks)
    return np.where(sound, days + np.where(sound, clocks, 0).astype(np.int64), NO_TIME)


def _days(column: pd.Series, date_order: str) -> Times:
    codes, text = distinct(column)
    numeric = text.str.match(_THREE_NUMBERS) & ~text.str.contains(f"(?i){_MONTH}")
    # A parser would fill in a missing year or month by itself, and swap an impossible month.
    is_whole = text.str.contains(r"\d{4}|\d\D+\d") & ~text.str.fullmatch(r"\d+|\d\d?\W\d\d?\W?")
    is_whole &= ~text.str.match(r"\d{4}\W(1[3-9]|[2-9]\d)\W")
    with warnings.catch_warnings(action="ignore"):
        worded = text.where(is_whole & ~numeric)
        days = _microseconds(pd.to_datetime(worded, errors="coerce", utc=True, format="mixed"))
    foreign = ((days == NO_TIME) & worded.str.contains(r"[^\d\s.,/-]")).to_numpy()
    days[foreign] = _in_any_language(text[foreign])
    if numeric.any():
        days[numeric.to_numpy()] = _numeric_days(text[numeric], date_order)
    return np.append(days, NO_TIME)[codes]


def _numeric_days(text: pd.Series, date_order: str) -> Times:
    """Dates such as 01/02/2024. One order of day and month holds for the whole column."""
    plain = text.str.replace(_THREE_NUMBERS, r"\1/\2/\3", regex=True)
    readings = {}
    for order, form in _ORDERS.items():
        long, short = (
            pd.to_datetime(plain, format=f, errors="coerce") for f in (form, form.lower())
        )
        readings[order] = _microseconds(long.fillna(short))
    if date_order in readings:
        return readings[date_order]
    counts = {order: (days != NO_TIME).sum() for order, days in readings.items()}
    best = [
        order for order in ("day-first", "month-first") if counts[order] == max(counts.values())
    ]
    if text.str.match(r"\D*\d+\.").all() and "day-first" in best:  # no country has month.day.year
        return readings["day-first"]
    if counts["year-first"] == len(text):  # a year varies less than a day does
        first, last = (plain.str.split("/").str[at].astype(int) for at in (0, 2))
        if not best or np.ptp(first) + 3 < np.ptp(last):
            question = f'In "{text.iloc[0]}" ({text.name}), which number is the year?'
            raise ChoiceNeeded(question, "date_order", ("year-first", "day-first", "month-first"))
    one, other = readings["day-first"], readings["month-first"]
    is_mixed = ((one == NO_TIME) > (other == NO_TIME)).any() and (
        (one == NO_TIME) < (other == NO_TIME)
    ).any()
    if (is_mixed or len(best) == 2) and len(unclear := text[one != other]):
        question = f'In "{unclear.iloc[0]}" ({text.name}), does the day or the month come first?'
        raise ChoiceNeeded(question, "date_order", ("day-first", "month-first"))
    return readings[best[0]] if best else one


def _in_any_language(text: pd.Series) -> Times:
    times = np.full(len(text), NO_TIME)
    if len(text):
        from dateparser import DateDataParser

        parser = DateDataParser(
            settings={
                "PARSERS": ["absolute-time"],
                "REQUIRE_PARTS": ["month", "year"],
                "PREFER_DAY_OF_MONTH": "first",
            }
        )
        failures = 0
        for place, written in enumerate(text):
            if moment := parser.get_date_data(written[:100]).date_obj:
                times[place] = _microseconds(pd.Series([pd.Timestamp(moment)]))[0]
            elif (failures := failures + 1) > _MOST_FAILURES:  # each one tries every language
                break
    return times


def _microseconds(moments: pd.Series) -> Times:
    return np.array(pd.DatetimeIndex(moments).as_unit("us").asi8)
