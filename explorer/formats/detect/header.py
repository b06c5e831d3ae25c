"""Finding where the table starts in a sheet or a text file, and whether a row names its columns."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import pandas as pd

from explorer.formats.detect.names import meaning, role_of
from explorer.formats.detect.times import DATE
from explorer.formats.detect.values import NUMBER
from explorer.formats.options import DataOptions
from explorer.formats.table import Table, distinct_names

Grid = list[list[str]]  # the first rows, each cell trimmed

_MOST_TITLE_ROWS = 40


@dataclass(frozen=True)
class Start:
    row: int  # the header's, or else the first of the data
    named: bool
    note: str | None = None

    @property
    def data_row(self) -> int:
        return self.row + self.named


def extent(row: list[str]) -> int:
    """The row's length without its trailing blanks."""
    return next((len(row) - gap for gap, cell in enumerate(reversed(row)) if cell), 0)


def usual_extent(grid: Grid) -> tuple[int, float]:
    """The commonest extent of rows with two cells or more, and the share of rows that have it."""
    extents = [size for size in map(extent, grid) if size]
    counts = Counter(size for size in extents if size > 1)
    usual = max(counts, key=lambda size: (counts[size], size), default=0)
    return usual, counts[usual] / max(1, len(extents))


def recognised_header(grid: Grid, options: DataOptions) -> int | None:
    """The row in which most cells, and at least two, are names that columns are known to have."""
    chosen = {str(name).lower() for key, name in options.changed().items() if "_column" in key} - {
        "none"
    }

    def names_known(row: list[str]) -> int:
        if any(map(_is_value, row)):
            return 0
        roles = {role_of(cell) or (cell.lower() in chosen and cell) for cell in row[:200]}
        return len(roles - {None, False}) + ({"user", "item"} <= roles)

    known = [names_known(row) for row in grid[:_MOST_TITLE_ROWS]]
    return known.index(max(known)) if max(known, default=0) >= 2 else None


def find_start(grid: Grid, options: DataOptions) -> Start:
    if options.header != "no" and (row := recognised_header(grid, options)) is not None:
        return Start(row, named=True)
    rows = [row for row, cells in enumerate(grid) if sum(map(bool, cells)) > 1]
    rows = [row for row in rows if not is_comment(grid[row])]
    if not rows:
        return Start(0, named=options.header == "yes")
    usual = usual_extent(grid)[0]
    full = next((row for row in rows if extent(grid[row]) >= usual), rows[0])
    body = [grid[row] for row in rows if row > full]
    first = ", ".join(grid[full][:4])
    if options.header == "yes" or (options.header == "auto" and _is_header(grid[full], body)):
        sure = options.header == "yes" or any(map(_is_plain_name, grid[full])) or not grid[full][0]
        note = f'The row "{first}" was taken as the header. If it is data, use --header no.'
        return Start(full, True, None if sure else note)
    # Short rows above the first full one are data too, unless they are text above numbers.
    start = next(row for row in rows if row == full or not _text_above_values(grid[row], body))
    sure = options.header == "no" or any(map(_is_value, grid[full])) or _recurs(grid[full], body)
    if options.header == "auto" and grid[full] == list(map(str, range(len(grid[full])))):
        sure = False  # 0, 1, 2 is how pandas heads columns that have no names
    note = f'The row "{first}" was taken as data. If it is the header, use --header yes.'
    return Start(start, False, None if sure else note)


def from_start(table: Table, start: Start) -> Table:
    """Cut a table of raw cells down to its data, under the header's names."""
    cells = table.rows
    top = cells.head(start.data_row + 1).to_numpy(object, na_value="")
    header = top[start.row] if start.named else [""] * cells.shape[1]
    below = "".join(top[start.data_row :].flat)
    first = start.data_row + bool(re.fullmatch(r"[ :]*-{3}[-: +]*", below))  # a ruled line
    rows = cells.iloc[first:].set_axis(distinct_names(header), axis="columns")
    blank = [name for name, cell in zip(rows, header, strict=True) if not cell.strip()]
    rows = rows.drop(columns=[name for name in blank if _is_empty(rows[name])])
    faults = {why: lines[lines > first] for why, lines in table.faults.items()}
    notes = [start.note] if start.note else []
    above = [" ".join(filter(None, row)).strip() for row in top[: start.row]]
    if titles := [text for text in above if text]:
        notes.append(
            f'{len(titles)} line(s) above the table were skipped, from "{titles[0][:60]}".'
        )
    return replace(table, rows=rows, named=start.named, faults=faults, notes=(*table.notes, *notes))


def is_comment(row: list[str]) -> bool:
    return bool(row and re.match(r"[#%]+( |$)", row[0]))


def _is_plain_name(cell: str) -> bool:
    """Such as "user" or "rating". "Book" could as well be somebody's item."""
    known = meaning(cell)
    return known is not None and 0 in known[1]


def _is_empty(column: pd.Series) -> bool:
    return all((part.str.strip() == "").all() for part in (column.head(100), column))


def _is_header(row: list[str], body: Grid) -> bool:
    left = min(next(at for at, cell in enumerate(cells) if cell) for cells in (row, *body))
    corner, others = row[left], row[left + 1 : extent(row)]
    is_corner = not corner or role_of(corner) in ("user", "item")
    if is_corner and 1 < len(others) == len(set(others)):
        return True  # a matrix, whose columns may have numbers as names
    if any(map(_is_value, row)) or _recurs(row, body):
        return False
    return any(map(role_of, row)) or _text_above_values(row, body) or _words_above_codes(row, body)


def _columns(row: list[str], body: Grid) -> list[tuple[str, list[str]]]:
    """Each of the row's first cells, with the filled cells below it."""
    return [
        (cell, [below[place] for below in body if place < len(below) and below[place]])
        for place, cell in enumerate(row[:50])
        if cell
    ]


def _recurs(row: list[str], body: Grid) -> bool:
    return any(cell in below for cell, below in _columns(row, body))


def _text_above_values(row: list[str], body: Grid) -> bool:
    return any(
        not _is_value(cell) and sum(map(_is_value, below)) > 0.8 * len(below)
        for cell, below in _columns(row, body[:50])
    )


def _words_above_codes(row: list[str], body: Grid) -> bool:
    """Such as "who, what" above "u1, i7"."""
    has_digit = re.compile(r"\d").search
    return not any(map(has_digit, row)) and any(
        len(below) > 1 and all(map(has_digit, below)) for _, below in _columns(row, body[:50])
    )


def _is_value(cell: str) -> bool:
    return len(cell) < 50 and bool(re.fullmatch(NUMBER, cell) or re.fullmatch(DATE, cell))
