"""A column as times. A value is a time, no time (a blank or a placeholder), or unreadable."""

import re
import warnings
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from explorer.formats.names import date_parts, named
from explorer.formats.options import NO_COLUMN, ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.table import Table
from explorer.formats.values import BLANK, DATE, MONTH, as_text, distinct, mostly, read_numbers
from explorer.graph.events import DAY, NO_TIME, SECOND, Events, Times
from explorer.graph.ids import counted

_TIME_NUMBER = (
    r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d"  # 20240131, or a Unix time however it is written
    r"|[1-9]\d{2,3}(\d{3}){2,5}([.,]\d+)?|[1-9]\d{0,2}(\W\d{3}){3,}|\d\.\d+[eE]\+?(0?9|12)"
)
_CLOCK = (
    r"^(?P<day>.*?)[ T:_](?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s?"
    r"(?i:(?P<half>[ap])\.? ?m\b\.?|uhr)? ?(?P<zone>[A-Z]{0,3} ?[+-]\d[\d:]*|[A-Z]{1,5}\b)?"
    r"(?P<rest>[^(\[]*)"
)
_THREE_NUMBERS = r"^\D*(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\D*$"
_ORDERS = {"day-first": "%d/%m/%Y", "month-first": "%m/%d/%Y", "year-first": "%Y/%m/%d"}
_MONTH_AND_NUMBER = rf"(?i){MONTH}[-/ ]\d\d?|\d\d?[-/ ]{MONTH}"
_DATES_AS_NUMBERS = {  # and how to write them in full
    r"^([0-3]?\d)([0-3]\d)((?:19|20)\d\d)(?:\.0)?$": r"\1/\2/\3",  # 31012024
    r"^(0?[1-9]|1[012])\.((?:19|20)\d\d)$": r"\2-\1-01",  # 12.2023
    r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:\.0)?$": r"\1-\2-\3",  # 20240131
    r"^((?:19|20)\d\d)([01]\d)([0-3]\d)([0-2]\d)([0-5]\d)$": r"\1-\2-\3 \4:\5",
    r"^((?:19|20)\d\d)([01]\d)([0-3]\d)([0-2]\d)([0-5]\d)([0-5]\d)$": r"\1-\2-\3 \4:\5:\6",
}
_UNIX_SPAN = 1e8 * SECOND, 4e9 * SECOND  # from 1973 to 2096
_SHEET_SPAN, _SHEET_1970 = (32_874, 54_789), 25_569  # a spreadsheet's days: 1990, 2050 and 1970
# What databases and spreadsheets write for "never" or "unknown".
_NEVER = np.datetime64("2099", "us").astype(int)
_ZERO_DAYS = ["0001-01-01", "1601-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01"]
_ZERO_DAYS += ["1969-12-31", "1970-01-01"]
_PLACEHOLDER = rf"{BLANK}|-1|[0\W]+|.*\b(0001|9999|1900)(\b.*)?|(99991231|19000101)\d*"
_NEVER_NUMBERS = [2958465, 253402300799, 253402300799000, 253402300799999]  # the end of 9999
_MOST_FAILURES = 20


def holds_times(values: pd.Series) -> bool:
    values = values[~_are_placeholders(values)]
    return mostly(values, DATE) or mostly(values, _TIME_NUMBER)


def read_times(reading: Reading) -> Events:
    """Every row's time, if there are any. Only the rows that are still kept are read."""
    if "time" not in reading.roles or not (kept := reading.kept).any():
        return Events()
    column = _whole_time(reading.table, reading.roles["time"])
    column = column if kept.all() else column[kept]
    times, dated = _parse(column, reading.options.date_order)
    where = f'"{column.name}" of {reading.name}'
    failed = as_text(column[times == NO_TIME] if NO_TIME in times else column[:0]).dropna()
    if len(bad := failed[~_are_placeholders(failed)]):
        question = (
            f"{counted(len(bad), 'row')} had no readable time in {where}, such as "
            f'"{bad.iloc[0][:60]}" on line {bad.index[0]:,}. Correct them, or leave the column '
            "out. Taken as they are, those rows have no time."
        )
        reading.doubt(question, "time_column", NO_COLUMN)
    if dated:
        early = np.flatnonzero(times < DAY)
        times = np.where(times >= _NEVER, NO_TIME, times)
        if len(early) < len(times):  # a simulation's clock may never leave the first day of 1970
            zero_days = np.array(_ZERO_DAYS, "datetime64[D]").astype(int)
            times[early[np.isin(times[early] // DAY, zero_days)]] = NO_TIME
    if (blanks := np.count_nonzero(times == NO_TIME) - len(bad)) and not reading.table.exact:
        reading.notes.append(f"{counted(blanks, 'row')} had a gap in {where}, and so no time.")
    if not kept.all():
        times, known = np.full(len(kept), NO_TIME), times
        times[kept] = known
    return Events(times, dated=dated)


def _whole_time(table: Table, name: str) -> pd.Series:
    """Exports often keep the day, month and year, or the date and the clock, in several columns."""
    parts = date_parts(table.columns)
    if name in parts.values() and not table.sample(name).str.fullmatch(DATE).any():
        text = {part: as_text(table.rows[column]).str.zfill(2) for part, column in parts.items()}
        day, hour, minute = text.get("day", "01"), text.get("hour", "00"), text.get("minute", "00")
        days = text["year"] + "-" + text["month"] + "-" + day
        return (days + " " + hour + ":" + minute).rename(name)
    for other in named(table.columns, "time"):
        if other != name and mostly(table.sample(other), r"\d\d?:\d\d[\d:. APMapm]*"):
            dates = as_text(table.rows[name]).str.removesuffix(" 00:00:00")
            return (dates + " " + as_text(table.rows[other]).fillna("")).str.strip().rename(name)
    return table.rows[name]


def _are_placeholders(text: pd.Series) -> pd.Series:
    has_year = text.str.contains(r"\b(?:19[1-9]|20\d)\d\b")  # the 9999 may be a part of a second
    return (text.str.fullmatch(_PLACEHOLDER) & ~has_year) | text.isin(map(str, _NEVER_NUMBERS))


def _parse(column: pd.Series, date_order: str) -> tuple[Times, bool]:
    """Microseconds since 1970 and True, or else numbers that give only an order and False."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return _microseconds(column), True
    head, name = as_text(column.head(100)).dropna(), str(column.name)
    head = head[~_are_placeholders(head)]
    short = next((pattern for pattern in _DATES_AS_NUMBERS if mostly(head, pattern)), None)
    if pd.api.types.is_numeric_dtype(column) and not short:
        is_whole = pd.api.types.is_integer_dtype(column)
        whole = column.to_numpy(np.int64, na_value=NO_TIME) if is_whole else None
        return _from_numbers(read_numbers(column) if whole is None else whole, name)
    # Whole numbers and ISO dates, the usual spellings in large files, are cast all at once.
    kinds = pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")
    for kind in kinds if column.dtype == "str" and not short else ():
        try:
            pa.array(head).cast(kind)  # a cast that fails is slow, so try a few
            cast = pa.array(column.mask(column == "")).cast(kind).cast(pa.int64())
        except pa.ArrowException:
            continue
        times = np.asarray(cast.fill_null(NO_TIME))
        return _from_numbers(times, name) if kind == pa.int64() else (times, True)
    codes, text = distinct(column)
    text = text.str.replace(short, _DATES_AS_NUMBERS[short], regex=True) if short else text
    filled = text.mask(_are_placeholders(text))
    are_numbers = filled.str.fullmatch("[0-9.,'eE+ \u00a0\u202f]+") & ~filled.str.fullmatch(DATE)
    if are_numbers.sum() > filled.count() / 2:
        times, dated = _from_numbers(read_numbers(text.where(text.str.contains(r"\d"))), name)
    elif mostly(filled, _MONTH_AND_NUMBER):
        times, dated = _months_and_numbers(filled, date_order)
    else:
        times, dated = _moments(filled, date_order), True
    return times[codes], dated


def _from_numbers(numbers: np.ndarray, name: str) -> tuple[Times, bool]:
    """Unix times, or a spreadsheet's days. Other numbers give only an order."""
    known = np.isfinite(numbers) & (numbers != NO_TIME)
    usable = np.count_nonzero(known & (numbers > 0) & ~np.isin(numbers, _NEVER_NUMBERS))
    has_fractions = numbers.dtype.kind == "f" and (numbers[known] % 1).any()
    times = np.full(len(numbers), NO_TIME)
    for unit in (SECOND, 1000, 1, 1e-3):  # each value's size tells it, as joined files may mix them
        fits = (numbers >= _UNIX_SPAN[0] / unit) & (numbers < _UNIX_SPAN[1] / unit)
        times[fits] = np.round(numbers[fits] * unit) if unit >= 1 else numbers[fits] // 1000
    if has_fractions or re.search("(?i)dat[eu]|fecha|since", name):
        fits = (numbers >= _SHEET_SPAN[0]) & (numbers < _SHEET_SPAN[1])
        times[fits] = np.round((numbers[fits] - _SHEET_1970) * (DAY // SECOND)) * SECOND
    if np.count_nonzero(times != NO_TIME) > 0.7 * usable:
        return times, True
    steps = numbers[known]
    if has_fractions or (np.abs(steps) >= 2.0**62).any():
        steps = np.unique(steps, return_inverse=True)[1]
    times[known] = steps
    return times, False


def _months_and_numbers(text: pd.Series, date_order: str) -> tuple[Times, bool]:
    """Spreadsheets show both January 2005 and the 5th of January as "Jan-05"."""
    text = text.where(text.str.fullmatch(_MONTH_AND_NUMBER))
    months = pd.to_datetime(text.str.extract("([A-Za-z]{3})")[0], format="%b").dt.month
    numbers = pd.to_numeric(text.str.extract(r"(\d+)")[0])
    if date_order in ("month-day", "day-first", "month-first"):
        return (31 * months + numbers).astype("Int64").fillna(NO_TIME).to_numpy(np.int64), False
    years = numbers + np.where(numbers < 70, 2000, 1900)
    # Recent months that follow one another would be an unlikely set of days.
    serial = (12 * years + months).dropna()
    is_run = 2 * serial.nunique() > np.ptp(serial) + 1 > 1
    is_recent = numbers.min() > 12 and years.max() <= date.today().year
    could_be_days = numbers.dropna().between(1, 31).all() and not (is_run and is_recent)
    if date_order == "auto" and could_be_days:
        question = f'In "{text.dropna().iloc[0]}" ({text.name}), is the number a year or a day?'
        raise ChoiceNeeded(question, "date_order", ("month-year", "month-day"))
    return _microseconds(pd.to_datetime({"year": years, "month": months, "day": 1})), True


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
    noons = np.where(zones.isna(), DAY // 2, _in_any_language("1970-01-01 12:00 " + zones))[codes]
    clocks = np.round((3600 * hour + 60 * minute + second) * SECOND).astype(np.int64)
    is_sound = (days != NO_TIME) & (noons != NO_TIME) & (hour <= 24) & (minute < 60)
    return np.where(is_sound, days + clocks + noons - DAY // 2, NO_TIME)


def _days(column: pd.Series, date_order: str) -> Times:
    codes, text = distinct(column)
    numeric = text.str.match(_THREE_NUMBERS) & ~text.str.contains(f"(?i){MONTH}")
    # A parser would invent a missing year or month, swap an impossible month, or misread a week.
    is_whole = text.str.contains(r"\d{4}|\d\D+\d") & ~text.str.fullmatch(r"\d+|\d\d?\W\d\d?\W?")
    worded = text.where(is_whole & ~numeric & ~text.str.match(r"\d{4}\W?(W\d|(1[3-9]|[2-9]\d)\W)"))
    with warnings.catch_warnings(action="ignore"):
        days = _microseconds(pd.to_datetime(worded, errors="coerce", utc=True, format="mixed"))
    foreign = worded.where((days == NO_TIME) & worded.str.contains(r"[^\d\s.,/-]"))
    days = np.maximum(days, _in_any_language(foreign))
    if numeric.any():
        days[numeric.to_numpy()] = _numeric_days(text[numeric], date_order)
    return days[codes]


def _numeric_days(text: pd.Series, date_order: str) -> Times:
    """Dates such as 01/02/2024. One order of day and month holds for the whole column."""
    plain, days = text.str.replace(_THREE_NUMBERS, r"\1/\2/\3", regex=True), {}
    for order, form in _ORDERS.items():
        long = pd.to_datetime(plain, format=form, errors="coerce")
        short = pd.to_datetime(plain, format=form.lower(), errors="coerce")
        days[order] = _microseconds(long.fillna(short))
    if date_order in days:
        return days[date_order]
    if text.str.match(r"\D*\d+\.").all() and NO_TIME not in days["day-first"]:
        return days["day-first"]  # no country writes month.day.year
    # An order is in question if it reads a date that the other does not, or all of the same ones.
    one, other, by_year = (days[order] != NO_TIME for order in _ORDERS)
    first, last = (plain.str.split("/").str[at].astype(int) for at in (0, 2))
    if by_year.all() and (not (one.all() or other.all()) or np.ptp(first) + 3 < np.ptp(last)):
        question = f'In "{text.iloc[0]}" ({text.name}), which number is the year?'
        raise ChoiceNeeded(question, "date_order", ("year-first", "day-first", "month-first"))
    unclear = text[days["day-first"] != days["month-first"]]
    if (one > other).any() == (other > one).any() and len(unclear):
        question = f'In "{unclear.iloc[0]}" ({text.name}), does the day or the month come first?'
        raise ChoiceNeeded(question, "date_order", ("day-first", "month-first"))
    return days["month-first" if (other > one).any() else "day-first"]


def _in_any_language(text: pd.Series) -> Times:
    times, failures = np.full(len(text), NO_TIME), 0
    if not text.count():  # importing the parser takes a second
        return times
    from dateparser import DateDataParser

    settings = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["month", "year"]}
    parser = DateDataParser(settings=settings | {"PREFER_DAY_OF_MONTH": "first"})
    for place, written in text.dropna().items():
        if moment := parser.get_date_data(written[:100]).date_obj:
            times[place] = _microseconds(pd.Series([pd.Timestamp(moment)]))[0]
        elif (failures := failures + 1) > _MOST_FAILURES:  # each one tries every language
            break
    return times


def _microseconds(moments: pd.Series) -> Times:
    return np.array(pd.DatetimeIndex(moments).as_unit("us").asi8)
