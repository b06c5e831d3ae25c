"""Text with a separator between its fields. CleverCSV finds the dialect, and Arrow parses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from explorer.errors import InputError
from explorer.formats.grids import LISTS, from_cells, from_lists
from explorer.formats.header import COMMENT, Grid, Start, familiar_header, find_start, usual_extent
from explorer.formats.messages import refuse_prose
from explorer.formats.options import ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.table import MADE_FORMATS, SAMPLE_ROWS, Table
from explorer.graph import limits
from explorer.graph.ids import find

_SEPARATORS = {r"\t": "\t", "tab": "\t", "space": " ", "newline": "\x1e"}  # no line holds the last
_STAND_IN = "\x1f"  # for a separator of several characters, as parsers take just one
_SAMPLE_BYTES = 2**16
_LONGEST_LINE = 2**24


def read_delimited(name: str, text: bytes, reading: Reading) -> Table:
    """Read UTF-8 text."""
    options, given = reading.options, reading.options.separator
    if declared := re.match(rb'"?sep=([^\r\n])"?[,;\t]*(?=[\r\n])', text, re.I):
        given, text = given or declared[1].decode(), text[declared.end() :]
    lines = _first_lines(name, text)
    if given is None and options.format in ("auto", "adjacency") and _has_colons(lines, reading):
        refuse_prose(name, lines, is_table=len(lines) > 3)
        mark = "," if b"," in text or not re.search(rb": *\d+ +\d", text) else " "
        text = re.sub(rb"(^|[\r\n])([^:\r\n]*):", rb"\1\2" + mark.encode(), text)
        return from_lists(name, _lists(name, text, mark), Start(0, False, format="adjacency"))
    shown = given or _unusual_separator(lines, reading)
    wanted = _SEPARATORS.get(shown or "", shown)
    if wanted and len(wanted.encode()) > 1:
        text, wanted = text.replace(wanted.encode(), _STAND_IN.encode()), _STAND_IN
        lines = _first_lines(name, text)
    dialect = _dialect(name, lines, wanted, reading)
    grid, separator = _grid(lines, **dialect), dialect["delimiter"]
    if shown is None and options.format == "auto":
        refuse_prose(name, lines[:60], _is_even(grid[:60], separator, reading))
    start = find_start(name, grid, reading, separator)
    # Arrow knows only double quotes, and neither runs of spaces nor a space before a quote.
    loose = r"(?m)  |\t|^ | \r?$" if separator == " " else re.escape(separator) + ' +"'
    is_lists = start.format in MADE_FORMATS
    if len(dialect) > 1 or (re.search(loose, "".join(lines)) and not is_lists):
        text = _rewritten(name, text, dialect)
    if is_lists:
        table = from_lists(name, _lists(name, text, separator), start)
    else:
        table = _table(name, text, separator, grid, start, len(reading.declared.ids))
    words = {mark: word for word, mark in _SEPARATORS.items()}
    return replace(table, separator=words.get(shown or separator, shown or separator))


def _first_lines(name: str, text: bytes) -> list[str]:
    count = min(SAMPLE_ROWS, max(12, len(text[:_SAMPLE_BYTES].splitlines())))
    stream = _stream(text)
    lines = [line for _ in range(count) if (line := stream.readline(_LONGEST_LINE))]
    if _LONGEST_LINE in map(len, lines):
        raise InputError(f"{name} has a line that is too long to be a row.")
    if not any(map(str.strip, lines)):
        raise InputError(f"{name} starts with too many empty lines.")
    return lines


def _stream(text: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def _rows(lines: Iterable[str], **dialect: Any) -> Any:
    if dialect["delimiter"] == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, skipinitialspace=True, **dialect)


def _grid(lines: list[str], **dialect: Any) -> Grid:
    try:
        rows = list(_rows(lines, **dialect))
    except csv.Error:  # a field of over 128 kB: this is not the separator, or a quote is open
        rows = [line.split(dialect["delimiter"]) for line in lines]
    return [[cell.strip() for cell in row] for row in rows]


def _has_colons(lines: list[str], reading: Reading) -> bool:
    """Whether the lines read like "Ana: Dal, Laksa", and not like "Ana,9:30" or "user:1,item:2"."""
    filled = [line for line in lines if line.strip()]
    starts = [re.match(r'(?![^:]*[ T]\d\d?:\d\d)([^,;|\t:"]+):(?![:/])', line) for line in filled]
    varies = len({start[1] for start in starts if start}) > 1 or len(filled) == 1
    is_spaced = all(": " in line for line in filled)
    return len(reading.declared.ids) > 1 and all(starts) and (varies or is_spaced)


def _unusual_separator(lines: list[str], reading: Reading) -> str | None:
    """The two that CleverCSV cannot find: "::", and none at all in a plain list of ids."""
    filled = [line.strip() for line in lines if line.strip()]
    if reading.kind == "filter":
        marked = [line for line in filled if re.search("[,;\t|]", line)]
        if len(marked) <= max(1, len(filled) / 2) or (find(reading.known, marked) >= 0).any():
            return "newline"
    return "::" if sum("::" in line for line in filled) > len(filled) / 2 else None


def _dialect(name: str, lines: list[str], wanted: str | None, reading: Reading) -> dict[str, str]:
    """Arguments for `csv.reader`, as far as they differ from the usual."""
    from clevercsv import Detector

    lines = [line[:2000].rstrip("\r\n") for line in lines if line.strip()][:60]
    sample = "\n".join(lines)
    present = [wanted] if wanted else [mark for mark in "\t;|, " if mark in sample] or [","]
    common = [mark for mark in present if 2 * sum(mark in line for line in lines) >= len(lines)]
    # Decimal commas and titles mislead CleverCSV, so a mark that gives a known header comes first.
    named = [m for m in common if familiar_header(_grid(lines, delimiter=m), reading) is not None]
    marks = named or common or present
    marks = [mark for mark in marks if mark != " "] or marks  # names and dates have spaces in them
    found = Detector().detect(sample, delimiters=marks)
    if not (found and found.delimiter in marks):
        if len(marks) > 1:
            answers = tuple("tab" if mark == "\t" else mark for mark in marks)
            raise ChoiceNeeded(f"What stands between the fields of {name}?", "separator", answers)
        return {"delimiter": marks[0]}
    dialect = {"delimiter": found.delimiter}
    # A database dump has apostrophes on every line, which a few titles do not amount to.
    if found.quotechar == "'" and sum("'" in line for line in lines) >= 0.9 * (len(lines) - 1):
        dialect["quotechar"] = "'"
    if found.escapechar == "\\" and "\\" + dialect.get("quotechar", '"') in sample:
        dialect["escapechar"] = "\\"
    return dialect


def _is_even(grid: Grid, separator: str, reading: Reading) -> bool:
    even, rows = usual_extent(grid)[1], sum(map(any, grid))
    if separator == " ":
        return even > 0.9 and rows > 3
    return familiar_header(grid, reading) is not None or (even > 0.8 and rows > 1)


def _rewritten(name: str, text: bytes, dialect: dict[str, str]) -> bytes:
    plain = io.StringIO()
    try:
        csv.writer(plain, delimiter=dialect["delimiter"]).writerows(_rows(_stream(text), **dialect))
    except csv.Error as error:
        raise InputError(f"{name} has a quote that is never closed, or a huge field.") from error
    return plain.getvalue().encode()


def _lists(name: str, text: bytes, separator: str) -> pa.ListArray:
    fields = text.count(separator.encode())
    limits.check(name, rows=fields - text.count(b"\n") - 1)  # a line may end with a separator
    limits.check(name, memory=4 * len(text) + 100 * fields)
    lines = pd.Series(list(_stream(text)), dtype="str").str.strip()
    lines = lines.mask(lines.str.match(COMMENT), "")
    if b'"' in text:
        return pa.array([_grid([line], delimiter=separator)[0] for line in lines], LISTS)
    if separator == " ":
        return compute.ascii_split_whitespace(pa.array(lines))
    return compute.split_pattern(pa.array(lines), separator)


def _table(name: str, text: bytes, separator: str, grid: Grid, start: Start, fewest: int) -> Table:
    body = [row for row in grid[start.data_row :] if any(row)]
    widths, names = Counter(map(len, body)), grid[start.row] if start.named else []
    if fewest > 1 and usual_extent(grid)[0] < 2 and start.format == "table":
        first = next((" ".join(row)[:60] for row in grid if any(row)), "")
        raise InputError(
            f'{name} has only one column: its first line is "{first}". Two are needed. If it has '
            "two, give --separator. If each line lists one user's items, use --format baskets."
        )
    numbers, notes = {row[0] for row in body if row[0].isdecimal()}, []
    is_numbered = len(numbers) == len(body) and any(row[-1] for row in body)
    if names and {*widths} == {len(names) + 1} and is_numbered:  # as R writes a table
        names = ["", *names]
        notes.append(f"The header of {name} is one name short, so its rows start with numbers.")
    width = len(names) or max(widths, key=lambda size: (size > 1, widths[size], size), default=1)
    table = _parse(name, text, separator, width)
    if names and names != grid[start.row]:
        table.rows.iloc[start.row] = names
    return from_cells(table.noting(*notes), start)


def _parse(name: str, text: bytes, separator: str, width: int) -> Table:
    lines = (text.count(b"\n") or text.count(b"\r")) + (not text.endswith((b"\n", b"\r")))
    limits.check(name, lines - 1, width, memory=2 * len(text) + lines * (70 + 8 * width))
    is_quoted = b'"' in text and separator not in (_STAND_IN, _SEPARATORS["newline"])
    try:
        table = _cells(name, text, separator, width, is_quoted)
    except (pa.ArrowInvalid, csv.Error):
        table = None
    # Where a field spans lines, either it truly does, or a stray quote has swallowed later rows.
    is_whole = table is not None and len(table.rows) >= lines
    last = text[-_SAMPLE_BYTES:].splitlines()[-1].decode(errors="ignore").encode()
    if is_quoted and _line_of_open_quote(last if is_whole else text, separator):
        if separator in "\t|":  # such files are often written with no quoting at all
            return _cells(name, text, separator, width, is_quoted=False)
        line = _line_of_open_quote(text, separator) or lines
        raise InputError(f'A quote (") on line {line:,} of {name} is never closed.')
    if table is None:
        raise InputError(f"{name} has a line that is too long to be a row.")
    return table


def _line_of_open_quote(text: bytes, separator: str) -> int | None:
    reader = _rows(_stream(text), delimiter=separator, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            if next(reader, None) is None:
                return None
        except csv.Error as error:
            if reader.line_num > line or "expected after" not in str(error):
                return line


def _cells(name: str, text: bytes, separator: str, width: int, is_quoted: bool) -> Table:
    """Every row as `width` strings. Short rows are padded, and long ones are marked as faulty."""
    names, odd, too_long = list(map(str, range(width))), dict[int, list[str]](), []

    def set_aside(line: arrow_csv.InvalidRow) -> str:
        quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
        row = next(csv.reader([line.text], delimiter=separator, quoting=quoting), [])
        if any(map(str.strip, row[width:])):
            too_long.append(line.number)
            row[width - 1] = separator.join(row[width - 1 :]).replace(_STAND_IN, "::")
        odd[line.number] = row[:width] + [""] * (width - len(row))
        return "skip"

    def read(threads: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(
                column_names=names, use_threads=threads, block_size=_LONGEST_LINE
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if is_quoted else False,
                newlines_in_values=is_quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )

    try:
        parsed = read(threads=len(text) > _LONGEST_LINE)
    except pa.ArrowInvalid:  # an odd row: only a single thread knows its number
        parsed = read(threads=False)
    if width > max(500, 50 * len(parsed)):  # pandas pays for each column, unless they are one block
        cells = pd.DataFrame(parsed.to_pydict().values(), names, dtype=object).T
    else:
        cells = parsed.to_pandas()
    numbers = pd.RangeIndex(1, len(cells) + len(odd) + 1)
    if odd:
        mended = pd.DataFrame(list(odd.values()), list(odd), names, dtype="str")
        cells = pd.concat([cells.set_axis(numbers.difference(list(odd))), mended]).sort_index()
    return Table(name, cells.set_axis(numbers), faulty=too_long)
