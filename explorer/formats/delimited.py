"""Text with a separator between its fields: tables, and adjacency lists."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from explorer.errors import InputError
from explorer.formats import adjacency
from explorer.formats.detect import header
from explorer.formats.detect.header import Grid
from explorer.formats.detect.plausibility import refuse_prose
from explorer.formats.options import DataOptions
from explorer.formats.table import HEADING, SAMPLE_ROWS, Table, distinct_names
from explorer.graph import limits

# Where several fit equally well the first wins: a comma may be a decimal mark, a tab is no such.
SEPARATORS = {"::": "::", "tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}
TOO_MANY_FIELDS = "more fields than the other rows"

_SAMPLE_BYTES = 2**18
_LONGEST_LINE = 2**24
_IN_APOSTROPHES = rb"(?:(?<![^,;|\t\r\n])|(?<=[,;] ))'((?:[^'\\\r\n]|''|\\.)*+)'(?![^,;|\t\r\n])"
_STAND_IN = "\x1f"  # for a separator of several characters, as parsers take just one


def read_delimited(name: str, text: bytes, options: DataOptions) -> Table:
    """Read UTF-8 text."""
    wanted = SEPARATORS.get(options.separator or "", options.separator)
    wanted = "\t" if wanted == r"\t" else wanted
    if declared := re.match(rb'"?sep=([^\r\n])"?[,;\t]*(?=[\r\n])', text, re.I):
        wanted, text = wanted or declared[1].decode(), text[declared.end() :]
    lines = _first_lines(name, text)
    if _quotes_with_apostrophes(lines):
        text = re.sub(_IN_APOSTROPHES, _requoted, text)
        lines = _first_lines(name, text)
    separator = wanted or max(SEPARATORS.values(), key=lambda mark: _fit(lines, mark, options))
    if wanted is None and options.format == "auto" and not _is_even(lines, separator, options):
        refuse_prose(name, lines[:60])
    if wanted is None and options.format in ("auto", "adjacency") and adjacency.has_colons(lines):
        return adjacency.read_colon_lists(name, text)
    shown = {mark: word for word, mark in SEPARATORS.items()}.get(separator, separator)
    grid = _grid(lines, separator)
    if options.format in ("auto", "table") and _has_blocks(grid):
        return replace(_read_blocks(name, text, separator, grid), separator=shown)
    if adjacency.is_adjacency(name, grid, separator, options):
        return replace(adjacency.read_lists(name, text, separator, grid, options), separator=shown)
    if header.usual_extent(grid)[0] < 2:
        first = "".join(lines).strip()[:60].splitlines()[0]
        raise InputError(
            f'{name} has only one column: its first line is "{first}". '
            "Two are needed, such as a user and an item. If it has two, give --separator. "
            "If each line lists one user's items, use --format baskets."
        )
    limits.check_columns(header.usual_extent(grid)[0], name)
    start = header.find_start(grid, options)
    widths = Counter(len(row) for row in grid[start.row :] if any(row))
    names = _aligned(grid[start.row], grid[start.data_row :]) if start.named else []
    width = len(names) or max(widths, key=lambda w: (widths[w], w))
    limits.check_columns(width, name)
    table = _parse(name, text, separator, width, _needs_tidying(lines, separator))
    if names and names != grid[start.row]:
        table.rows.iloc[start.row] = names
        if not names[0]:
            note = f"The header of {name} is one name short, so each row's first field was taken "
            table = replace(table, notes=(note + "as its number, as R writes it.",))
    return replace(header.from_start(table, start), separator=shown)


def _quotes_with_apostrophes(lines: list[str]) -> bool:
    """As database dumps do. A list such as ['a', 'b', 'c'] inside a cell does not count."""
    filled = [line.encode() for line in lines[:200] if line.strip()]
    quoted = [line for line in filled if b"'" in line and not re.search(rb"[\[({]'", line)]
    quoted = [line for line in quoted if re.search(_IN_APOSTROPHES, line)]
    return len(quoted) >= max(1, 0.9 * (len(filled) - 1))


def _requoted(field: re.Match[bytes]) -> bytes:
    inner = re.sub(rb"\\(['\"\\])|'(')", rb"\1\2", field[1]).replace(b'"', b'""')
    return b'"' + inner + b'"'


def _is_even(lines: list[str], separator: str, options: DataOptions) -> bool:
    grid = _grid(lines[:60], separator)
    if separator == " ":
        return header.usual_extent(grid)[1] > 0.9 and sum(map(any, grid)) > 3
    if header.recognised_header(grid, options) is not None:
        return True
    return header.usual_extent(grid)[1] > 0.8 and sum(map(any, grid)) > 1


def _has_blocks(grid: Grid) -> bool:
    """Whether lines such as "Ana:" each head a block of rows."""
    rows = [row for row in grid if any(row)]
    heads = [header.extent(row) == 1 and row[0].endswith(":") for row in rows]
    return 1 < sum(heads) <= len(rows) / 2 and heads[0] and not heads[1]


def _read_blocks(name: str, text: bytes, separator: str, grid: Grid) -> Table:
    table = _parse(name, text, separator, max(1, header.usual_extent(grid)[0]), tidy=False)
    cells = table.rows.set_axis(distinct_names([""] * len(table.columns)), axis="columns")
    first = cells.iloc[:, 0].str.strip()
    is_head = first.str.endswith(":") & (cells.iloc[:, 1:] == "").all(axis="columns")
    headings = first.where(is_head).str.removesuffix(":").ffill()
    cells.insert(0, HEADING, headings.where((cells != "").any(axis="columns")))
    step = f'{is_head.sum():,} headings, such as "{first[is_head].iloc[0]}", were filled down.'
    at = np.flatnonzero(~is_head)
    return replace(table.respread(cells.iloc[at], at, step), named=False)


def _lines(text: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def _first_lines(name: str, text: bytes) -> list[str]:
    stream, lines, size = _lines(text), list[str](), 0
    while len(lines) < (SAMPLE_ROWS if size < _SAMPLE_BYTES else 8):
        if not (line := stream.readline(_LONGEST_LINE)):
            break
        if len(line) == _LONGEST_LINE:
            raise InputError(f"Line {len(lines) + 1} of {name} is too long to be a row.")
        lines.append(line)
        size += len(line)
    if not "".join(lines).strip():
        raise InputError(f"{name} starts with {len(lines):,} empty lines.")
    return lines


def _rows(lines: Iterable[str], separator: str, pad: bool = True) -> Iterator[list[str]]:
    if len(separator.encode()) > 1:
        return (line.split(separator) for line in lines)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=pad)


def _grid(lines: list[str], separator: str, pad: bool = True) -> Grid:
    try:
        return [[cell.strip() for cell in row] for row in _rows(lines, separator, pad)]
    except csv.Error:  # a field of over 128 kB: this is not the separator, or a quote is open
        return [[cell.strip() for cell in line.split(separator)] for line in lines]


def _fit(lines: list[str], separator: str, options: DataOptions) -> tuple[bool, bool, float]:
    """Best is a known header, then a mark other than spaces on most lines, then even rows."""
    grid = _grid(lines[:200], separator)
    filled = [row for row in grid if any(row)]
    split = sum(len(row) > 1 for row in filled) / max(1, len(filled))
    named = header.recognised_header(grid, options)
    even = header.usual_extent(grid)[1]
    # A title such as "User ratings" is no header, so below it the spaces must give even rows.
    if separator == " " and named is not None:
        is_marked = any(re.search(r"\w[,;|]\w", cell) for cell in grid[named])
        named = None if is_marked or len(grid[named]) != header.usual_extent(grid)[0] else named
    return named is not None and split >= 0.5, separator != " " and split >= 0.5, split + even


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


def _needs_tidying(lines: list[str], separator: str) -> bool:
    """Arrow knows neither runs of spaces as one separator, nor a space before a quote."""
    if separator == " ":
        return bool(re.search(r"(?m)  |\t|^ | \r?$", "".join(lines)))
    return _grid(lines, separator) != _grid(lines, separator, pad=False)


def _parse(name: str, text: bytes, separator: str, width: int, tidy: bool) -> Table:
    lines = (text.count(b"\n") or text.count(b"\r")) + (not text.endswith((b"\n", b"\r")))
    limits.check_rows(lines - 1, name)
    limits.require_memory_to_read(2 * len(text) + lines * (70 + 8 * width), name)
    quoted = b'"' in text and len(separator.encode()) == 1
    if len(separator.encode()) > 1:
        text, separator = text.replace(separator.encode(), _STAND_IN.encode()), _STAND_IN
    try:
        parsed = _tidied(text, separator) if tidy else text
        table = _cells(name, parsed, separator, width, quoted)
        last_line = text[-_SAMPLE_BYTES:].splitlines()[-1].decode(errors="ignore").encode()
        if not quoted or (
            len(table.rows) >= lines and not _line_of_open_quote(last_line, separator)
        ):
            return table
    except (pa.ArrowInvalid, csv.Error):
        table = None
    # Some field spans lines. Either it truly does, or a stray quote has swallowed later rows.
    line = _line_of_open_quote(text, separator)
    if line is None:
        if table is None:
            raise InputError(f"{name} has a row that is too long to be read.")
        return table
    if separator in "\t|":  # such files are often written with no quoting at all
        return _cells(name, text, separator, width, quoted=False)
    raise InputError(f'A quote (") on line {line:,} of {name} is never closed. Close or remove it.')


def _tidied(text: bytes, separator: str) -> bytes:
    tidy = io.StringIO()
    csv.writer(tidy, delimiter=separator).writerows(_rows(_lines(text), separator))
    return tidy.getvalue().encode()


def _line_of_open_quote(text: bytes, separator: str) -> int | None:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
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
    odd: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    names = [str(position) for position in range(width)]

    def read(in_one_thread: bool) -> pd.DataFrame:
        parsed = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(
                column_names=names, use_threads=not in_one_thread, block_size=_LONGEST_LINE
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside if in_one_thread else None,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        if width > max(500, 50 * len(parsed)):  # pandas pays for each column, unless they are one
            return pd.DataFrame(parsed.to_pydict().values(), names, dtype=object).T
        return parsed.to_pandas()

    try:
        cells = read(in_one_thread=len(text) < _LONGEST_LINE)
    except pa.ArrowInvalid:  # an odd row: only a single thread knows its number
        cells = read(in_one_thread=True)
    numbers = pd.RangeIndex(1, len(cells) + len(odd) + 1)
    if not odd:
        return Table(name, cells.set_axis(numbers))
    mended, too_long = [], []
    for number, line in odd.items():
        row = (
            next(_rows([line], separator), [])
            if quoted or separator == " "
            else line.split(separator)
        )
        if any(cell.strip() for cell in row[width:]):
            too_long.append(number - 1)
            row[width - 1] = separator.join(row[width - 1 :]).replace(_STAND_IN, "::")
        mended.append(row[:width] + [""] * (width - len(row)))
    cells.index = numbers.delete(np.array(list(odd)) - 1)
    cells = pd.concat([cells, pd.DataFrame(mended, list(odd), names, dtype="str")])
    cells = cells if cells.index.is_monotonic_increasing else cells.sort_index()
    return Table(name, cells.set_axis(numbers), faults={TOO_MANY_FIELDS: np.array(too_long, int)})
