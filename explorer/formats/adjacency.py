"""Adjacency lists: each line holds a user, and then all of their items."""

import csv
import re
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from explorer.formats.detect import header
from explorer.formats.detect.header import Grid
from explorer.formats.detect.names import role_of
from explorer.formats.detect.values import NUMBER, as_text
from explorer.formats.options import ChoiceNeeded, DataOptions
from explorer.formats.table import Table, with_lone_nodes
from explorer.graph import limits

_COLON_LINE = re.compile(r'([^,;|\t:"]+):(?![:/])')
_CLOCK = re.compile(r"[^:]*[ T]\d\d?:\d\d")


def has_colons(lines: list[str]) -> bool:
    """Whether the lines read like "Ana: Dal, Laksa"."""
    filled = [line for line in lines if line.strip()]
    starts = [_COLON_LINE.match(line) for line in filled]
    if not all(starts) or any(map(_CLOCK.match, filled)):
        return False
    # In "user:1,item:2" the colons belong to the ids, and what stands before them never changes.
    users = {start[1] for start in starts if start}
    return len(users) > 1 or len(filled) == 1 or all(": " in line for line in filled)


def is_adjacency(name: str, grid: Grid, separator: str, options: DataOptions) -> bool:
    if options.format != "auto":
        return options.format in ("adjacency", "baskets")
    named = header.recognised_header(grid, options)
    if named is not None and header.extent(grid[named]) > 2:
        return False
    grid = grid[_lines_above_numbers(grid) :] if named is None and separator == " " else grid
    start = header.find_start(grid, options)
    rows = [row for row in grid[start.data_row :] if any(row)]
    if not rows or options.header == "yes" or options.user_column or options.item_column:
        return False
    usual, even = header.usual_extent(rows)
    widest = max(map(header.extent, rows))
    one_line_each = len({row[0] for row in rows}) == len(rows)
    has_gaps = any("" in row[: header.extent(row)] for row in rows)
    if widest <= 2 or has_gaps:
        return False
    if start.named and (start.note is None or len(grid[start.row]) >= max(map(len, rows))):
        return one_line_each and even < 0.8 and len(grid[start.row]) == 2 < usual
    if _third_is_unlike_items(rows):
        return False
    if _firsts_are_items(grid if start.note else rows):
        question = (
            f'Is "{separator.join(rows[0][:5])}" in {name} a basket of items with no user '
            "(baskets), or a user and all of their items (adjacency)?"
        )
        raise ChoiceNeeded(question, "format", ("baskets", "adjacency", "table"))
    if one_line_each and even < 0.9:
        return True
    if (one_line_each and (separator == " " or widest > usual)) or even < 0.6:
        question = (
            f'Is "{separator.join(rows[0][:5])}" in {name} a user and an item with details such '
            "as a rating (table), a user and all of their items (adjacency), or items with no "
            "user (baskets)?"
        )
        raise ChoiceNeeded(question, "format", ("table", "adjacency", "baskets"))
    return False


def read_lists(name: str, text: bytes, separator: str, grid: Grid, options: DataOptions) -> Table:
    named = header.recognised_header(grid, options)
    skipped = _lines_above_numbers(grid) if named is None else named + 1
    are_baskets = options.format == "baskets"
    if are_baskets:
        first = next(place for place, row in enumerate(grid) if any(row))
        names = [re.sub(r"\W*\d+$", "", cell).removesuffix("s") for cell in grid[first] if cell]
        is_header = options.header == "auto" and {*map(role_of, names)} == {"item"}
        is_header = is_header and grid[first][0] not in {*chain(*grid[first + 1 :])}
        skipped = first + 1 if is_header or options.header == "yes" else 0
    lines = _lines(name, text, separator).iloc[skipped:]
    if b'"' in text:
        lines = lines.map(lambda line: _quoted_fields(line, separator))
    table = _from_lists(name, lines, None if b'"' in text else separator, are_baskets)
    if options.format != "auto" or all(map(_is_numbers, grid)):
        return table
    note = (
        f"Each line of {name}, from line {skipped + 1}, was read as a user and all of their items. "
        "If it is a table, use --format table."
    )
    return replace(table, notes=(note,))


def from_cells(table: Table, are_baskets: bool) -> Table:
    """Lists from the rows of a sheet or a DataFrame."""
    cells = pd.DataFrame({name: as_text(column) for name, column in table.rows.items()})
    lines = pd.Series(cells.fillna("").to_numpy().tolist(), cells.index)
    return _from_lists(table.name, lines, are_baskets=are_baskets)


def read_colon_lists(name: str, text: bytes) -> Table:
    separator = "," if b"," in text or not re.search(rb": *\d+ +\d", text) else " "
    lines = _lines(name, text, separator).str.replace("^([^:]*):", rf"\1{separator}", regex=True)
    return _from_lists(name, lines, separator)


def _is_numbers(row: list[str]) -> bool:
    return not any(row) or "".join(row).isdecimal()


def _lines_above_numbers(grid: Grid) -> int:
    """How many lines of words stand above a file that is otherwise all numbers."""
    words = [place for place, row in enumerate(grid) if not _is_numbers(row)]
    above = words[-1] + 1 if words else 0
    return (
        above
        if above < len(grid) / 2 and not any(any(row) and _is_numbers(row) for row in grid[:above])
        else 0
    )


def _third_is_unlike_items(rows: Grid) -> bool:
    """Whether numbers follow names, or fractions and dates follow ids, as in a table."""
    items = [row[1] for row in rows if len(row) > 1]
    thirds = [row[2] for row in rows if len(row) > 2 and row[2]]
    named_items = not any(re.fullmatch(NUMBER, item) for item in items)
    if named_items and all(re.fullmatch(NUMBER, third) for third in thirds):
        return True
    plain = re.compile(r"\d{1,8}").fullmatch
    return all(map(plain, items)) and not any(map(plain, thirds))


def _firsts_are_items(rows: Grid) -> bool:
    """Whether names that open lines are found further along in others. Numbers are, by chance."""
    firsts = {row[0] for row in rows if any(row) and not row[0].isdecimal()}
    return len(firsts & {cell for row in rows for cell in row[1:]}) >= max(1, len(firsts) / 3)


def _quoted_fields(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator[0], skipinitialspace=True))


def _lines(name: str, text: bytes, separator: str) -> pd.Series:
    fields = text.count(separator.encode())
    limits.check_rows(fields - text.count(b"\n") - 1, name)  # a line may end with a separator
    limits.require_memory_to_read(4 * len(text) + 100 * fields, name)
    lines = pd.Series([line.decode() for line in text.splitlines()], dtype="str").str.strip()
    lines.index += 1
    return lines.mask(lines.str.match(r"[#%]+( |$)"), "")


def _from_lists(
    name: str, lines: pd.Series, separator: str | None = None, are_baskets: bool = False
) -> Table:
    """`lines` holds text to be split at `separator`, or else lists."""
    if separator is None:
        lists = pa.array(lines.tolist(), pa.list_(pa.large_string()))
    elif separator == " ":
        lists = compute.ascii_split_whitespace(pa.array(lines))
    else:
        lists = compute.split_pattern(pa.array(lines), separator)
    fields = compute.utf8_trim_whitespace(compute.list_flatten(lists)).to_pandas()
    line_of = np.asarray(compute.list_parent_indices(lists))
    if are_baskets:
        filled = (fields != "").to_numpy()
        baskets, numbers = pd.factorize(line_of[filled])
        rows = pd.DataFrame(
            {"user": baskets, "item": fields.array[filled]}, lines.index[line_of[filled]]
        )
        step = f"Each of {len(numbers):,} lines was taken as one user, numbered from 0."
        return Table(name, rows, "baskets", steps=(step,))
    first = np.diff(line_of, prepend=-1) > 0
    codes, users = pd.factorize(fields[first])
    user_of = pd.Categorical.from_codes(codes[first.cumsum() - 1], users)
    rows = pd.DataFrame({"user": user_of, "item": fields.array}, lines.index[line_of])
    filled = (fields != "").to_numpy()
    is_item = filled & ~first
    alone = first & filled & (np.bincount(line_of[is_item], minlength=len(lines)) == 0)[line_of]
    return Table(name, with_lone_nodes(rows[is_item], rows[alone].assign(item="")), "adjacency")
