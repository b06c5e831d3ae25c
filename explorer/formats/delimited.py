"""Text with a separator between its fields. CleverCSV finds the dialect, and Arrow parses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from explorer.errors import InputError
from explorer.formats import adjacency
from explorer.formats.detect import header
from explorer.formats.detect.header import Grid
from explorer.formats.messages import refuse_prose
from explorer.formats.options import ChoiceNeeded, DataOptions
from explorer.formats.table import HEADING, SAMPLE_ROWS, Table, distinct_names
from explorer.graph import limits

SEPARATORS = {"::": "::", "tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}
LINES = "newline"  # as the separator: each line is one cell
TOO_MANY_FIELDS = "more fields than the other rows"

_SAMPLE_BYTES = 2**18
_LONGEST_LINE = 2**24
_STAND_IN = "\x1f"  # for a separator of several characters, as parsers take just one


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    def rows(self, text: bytes, strict: bool = False) -> Iterator[list[str]]:
        lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )

    def grid(self, head: bytes) -> Grid:
        try:
            rows = list(self.rows(head))
        except csv.Error:  # a field of over 128 kB: this is not the separator, or a quote is open
            rows = [line.decode().split(self.separator) for line in head.splitlines()]
        return [[cell.strip() for cell in row] for row in rows]


def read_delimited(name: str, text: bytes, options: DataOptions) -> Table:
    """Read UTF-8 text."""
    wanted = {**SEPARATORS, r"\t": "\t"}.get(options.separator or "", options.separator)
    if declared := re.match(rb'"?sep=([^\r\n])"?[,;\t]*(?=[\r\n])', text, re.I):
        wanted, text = wanted or declared[1].decode(), text[declared.end() :]
    if wanted == LINES:
        return _read_lines(name, text, options)
    lines = [line.decode() for line in _head(name, text).splitlines()]
    if wanted is None and options.format in ("auto", "adjacency") and adjacency.has_colons(lines):
        refuse_prose(name, lines[:60] if len(lines) < 4 else [])
        return adjacency.read_colon_lists(name, text)
    if wanted is None and sum("::" in line for line in lines) > len([*filter(None, lines)]) / 2:
        wanted = "::"
    shown = wanted
    if wanted and len(wanted.encode()) > 1:
        text, wanted = text.replace(wanted.encode(), _STAND_IN.encode()), _STAND_IN
    head = _head(name, text)
    dialect = _dialect(name, head, wanted, options)
    grid, separator = dialect.grid(head), dialect.separator
    if wanted is None and options.format == "auto" and not _is_even(grid[:60], separator, options):
        refuse_prose(name, lines[:60])
    # Arrow knows neither runs of spaces as one separator, nor a space before a quote.
    loose = rb"(?m)  |\t|^ | \r?$" if separator == " " else re.escape(separator).encode() + b' +"'
    is_lists = not _has_blocks(grid, options) and adjacency.is_adjacency(
        name, grid, separator, options
    )
    if dialect != _Dialect(separator) or (re.search(loose, head) and not is_lists):
        text = _rewritten(name, text, dialect)
    if is_lists:
        table = adjacency.read_lists(name, text, separator, grid, options)
    else:
        table = _read_rows(name, text, separator, grid, options)
    words = {mark: word for word, mark in SEPARATORS.items()}
    return replace(table, separator=words.get(shown or separator, shown))


def _head(name: str, text: bytes) -> bytes:
    """Whole lines from the start: enough to judge by."""
    lines = text[: max(_SAMPLE_BYTES, min(_LONGEST_LINE, 12 * text.find(b"\n")))].splitlines(True)
    if len(lines) == 1:
        lines = text[:_LONGEST_LINE].splitlines(True)[:12]
    if len(lines[-1]) == _LONGEST_LINE:
        raise InputError(f"The first line of {name} is too long to be a row.")
    is_cut = sum(map(len, lines)) < len(text)
    if not (head := b"".join(lines[: -1 if is_cut else None][:SAMPLE_ROWS])).strip():
        raise InputError(f"{name} starts with too many empty lines.")
    return head


def _dialect(name: str, head: bytes, wanted: str | None, options: DataOptions) -> _Dialect:
    from clevercsv import Detector

    lines = [line[:2000] for line in head.decode().splitlines() if line.strip()][:60]
    marks = (
        [wanted]
        if wanted
        else [m for m in "\t;|, " if 2 * sum(m in s for s in lines) >= len(lines)]
    )
    # Only the marks that set familiar column names apart are worth trying, if there are any.
    sample = "\n".join(lines).encode()
    named = [
        m for m in marks if header.recognised_header(_Dialect(m).grid(sample), options) is not None
    ]
    marks = named or marks or [m for m in "\t;|, " if m.encode() in sample] or [","]
    marks = [mark for mark in marks if mark != " "] or marks  # names and dates have spaces in them
    found = Detector().detect(sample.decode(), delimiters=marks)
    if not (found and found.delimiter in marks):
        if len(marks) > 1:
            answers = tuple("tab" if mark == "\t" else mark for mark in marks)
            raise ChoiceNeeded(f"What stands between the fields of {name}?", "separator", answers)
        return _Dialect(marks[0])
    # A database dump has apostrophes on every line, which a few titles in them do not amount to.
    is_dump = found.quotechar == "'" and sum("'" in line for line in lines) >= 0.9 * (
        len(lines) - 1
    )
    quote = "'" if is_dump else '"'
    is_escaped = found.escapechar == "\\" and f"\\{quote}".encode() in sample
    return _Dialect(found.delimiter, quote, "\\" if is_escaped else None)


def _is_even(grid: Grid, separator: str, options: DataOptions) -> bool:
    even, rows = header.usual_extent(grid)[1], sum(map(any, grid))
    if separator == " ":
        return even > 0.9 and rows > 3
    return header.recognised_header(grid, options) is not None or (even > 0.8 and rows > 1)


def _rewritten(name: str, text: bytes, dialect: _Dialect) -> bytes:
    plain = io.StringIO()
    try:
        csv.writer(plain, delimiter=dialect.separator).writerows(dialect.rows(text))
    except csv.Error as error:
        raise InputError(f"{name} has a quote that is never closed, or a huge field.") from error
    return plain.getvalue().encode()


def _read_lines(name: str, text: bytes, options: DataOptions) -> Table:
    limits.check_rows(text.count(b"\n"), name)
    lines = pd.Series([line.decode() for line in text.splitlines()] or [""], dtype="str")
    lines = lines.str.strip().str.replace(r'^"([^"]*)"$', r"\1", regex=True)
    cells = Table(name, lines.to_frame().set_axis(lines.index + 1), separator=LINES)
    return header.from_start(
        cells, header.Start(int(np.argmax(lines != "")), options.header == "yes")
    )


def _read_rows(name: str, text: bytes, separator: str, grid: Grid, options: DataOptions) -> Table:
    usual = header.usual_extent(grid)[0]
    limits.check_columns(usual, name)
    if _has_blocks(grid, options):
        return _from_blocks(_parse(name, text, separator, max(1, usual)))
    if usual < 2:
        first = next((" ".join(row)[:60] for row in grid if any(row)), "")
        raise InputError(
            f'{name} has only one column: its first line is "{first}". '
            "Two are needed, such as a user and an item. If it has two, give --separator. "
            "If each line lists one user's items, use --format baskets."
        )
    start = header.find_start(grid, options)
    widths = Counter(len(row) for row in grid[start.row :] if any(row))
    names = _aligned(grid[start.row], grid[start.data_row :]) if start.named else []
    table = _parse(name, text, separator, len(names) or max(widths, key=lambda w: (widths[w], w)))
    if names and names != grid[start.row]:
        table.rows.iloc[start.row] = names
        if not names[0]:
            note = f"The header of {name} is one name short, so each row's first field was taken "
            table = replace(table, notes=(note + "as its number, as R writes it.",))
    return header.from_start(table, start)


def _has_blocks(grid: Grid, options: DataOptions) -> bool:
    """Whether lines such as "Ana:" each head a block of rows."""
    heads = [header.extent(row) == 1 and row[0].endswith(":") for row in grid if any(row)]
    is_blocks = 1 < sum(heads) <= len(heads) / 2 and heads[0] and not heads[1]
    return is_blocks and options.format in ("auto", "table")


def _from_blocks(table: Table) -> Table:
    cells = table.rows.set_axis(distinct_names([""] * len(table.columns)), axis="columns")
    first = cells.iloc[:, 0].str.strip()
    is_head = first.str.endswith(":") & (cells.iloc[:, 1:] == "").all(axis="columns")
    headings = first.where(is_head).str.removesuffix(":").ffill()
    cells.insert(0, HEADING, headings.where((cells != "").any(axis="columns")))
    step = f'{is_head.sum():,} headings, such as "{first[is_head].iloc[0]}", were filled down.'
    return replace(table.reshaped(cells[~is_head], step), named=False)


def _aligned(names: list[str], rows: Grid) -> list[str]:
    """The header, with one name above each field of the rows."""
    rows = [row for row in rows if any(row)]
    widths = set(map(len, rows))
    if names[:1] in (["#"], ["%"]) and widths == {len(names) - 1}:  # numpy's header is a comment
        return names[1:]
    # R writes each row's number first, with no name for it. A filter leaves gaps in the numbers.
    numbers = {row[0] for row in rows if row[0].isdecimal()}
    if widths == {len(names) + 1} and len(numbers) == len(rows) and any(row[-1] for row in rows):
        return ["", *names]
    return names


def _parse(name: str, text: bytes, separator: str, width: int) -> Table:
    lines = (text.count(b"\n") or text.count(b"\r")) + (not text.endswith((b"\n", b"\r")))
    limits.check_rows(lines - 1, name)
    limits.check_columns(width, name)
    limits.require_memory_to_read(2 * len(text) + lines * (70 + 8 * width), name)
    quoted = b'"' in text and separator != _STAND_IN
    try:
        table = _cells(name, text, separator, width, quoted)
    except (pa.ArrowInvalid, csv.Error):
        table = None
    # Where a field spans lines, either it truly does, or a stray quote has swallowed later rows.
    is_whole = table is not None and len(table.rows) >= lines
    suspect = (
        text[-_SAMPLE_BYTES:].splitlines()[-1].decode(errors="ignore").encode()
        if is_whole
        else text
    )
    if quoted and _line_of_open_quote(suspect, separator):
        if separator in "\t|":  # such files are often written with no quoting at all
            return _cells(name, text, separator, width, quoted=False)
        line = _line_of_open_quote(text, separator) or lines
        raise InputError(
            f'A quote (") on line {line:,} of {name} is never closed. Close or remove it.'
        )
    if table is None:
        raise InputError(f"{name} has a row that is too long to be read.")
    return table


def _line_of_open_quote(text: bytes, separator: str) -> int | None:
    reader: Any = _Dialect(separator).rows(text, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            if next(reader, None) is None:
                return None
        except csv.Error as error:
            if reader.line_num > line or "expected after" not in str(error):
                return line


def _cells(name: str, text: bytes, separator: str, width: int, quoted: bool) -> Table:
    """Every row as `width` strings. Short rows are padded, and long ones are marked."""
    names, odd = [str(position) for position in range(width)], dict[int, str]()

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    def read(threads: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(
                column_names=names, use_threads=threads, block_size=_LONGEST_LINE
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )

    try:
        parsed = read(threads=len(text) > _LONGEST_LINE)
    except pa.ArrowInvalid:  # an odd row: only a single thread knows its number
        parsed = read(threads=False)
    if width > max(500, 50 * len(parsed)):  # pandas pays for each column, unless they are one
        cells = pd.DataFrame(parsed.to_pydict().values(), names, dtype=object).T
    else:
        cells = parsed.to_pandas()
    numbers, mended, too_long = pd.RangeIndex(1, len(cells) + len(odd) + 1), [], []
    for number, line in odd.items():
        row = next(csv.reader([line], delimiter=separator), []) if quoted else line.split(separator)
        if any(cell.strip() for cell in row[width:]):
            too_long.append(number)
            row[width - 1] = separator.join(row[width - 1 :]).replace(_STAND_IN, "::")
        mended.append(row[:width] + [""] * (width - len(row)))
    if odd:
        cells.index = numbers.delete(np.array(list(odd)) - 1)
        cells = pd.concat([cells, pd.DataFrame(mended, list(odd), names, dtype="str")]).sort_index()
    return Table(name, cells.set_axis(numbers), faults={TOO_MANY_FIELDS: np.array(too_long, int)})
