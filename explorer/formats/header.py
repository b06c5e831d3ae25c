"""Finding where the data starts among a file's first rows, and whether it is a table or lists."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain

from explorer.formats.names import rank, role_of
from explorer.formats.options import ROLES, ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.table import SAMPLE_COLUMNS
from explorer.formats.values import DATE, NUMBER
from explorer.graph.ids import find

Grid = list[list[str]]  # the first rows, each cell trimmed

COMMENT = r"[#%]+( |$)"
_VALUE = re.compile(f"{DATE}|{NUMBER}")
_MOST_TITLE_ROWS = 40


@dataclass(frozen=True)
class Start:
    row: int  # the header's, or else the first of the data
    named: bool
    note: str | None = None
    format: str = "table"  # or adjacency, baskets or blocks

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


def familiar_header(grid: Grid, reading: Reading) -> int | None:
    """The row in which most cells, and at least two, are names that columns are known to have."""
    chosen = {(reading.options.column(role) or "").lower(): role for role in reading.declared.roles}

    def count(row: list[str]) -> int:
        cells = [] if any(map(_is_value, row)) else filter(None, row[:SAMPLE_COLUMNS])
        roles = {_role(cell, reading) or chosen.get(cell.lower()) for cell in cells}
        return len(roles - {None}) + ({"user", "item"} <= roles)

    counts = [count(row) for row in grid[:_MOST_TITLE_ROWS]]
    return counts.index(max(counts)) if max(counts, default=0) >= 2 else None


def find_start(name: str, grid: Grid, reading: Reading, separator: str = ",") -> Start:
    format, rows = reading.options.format, [row for row in grid if any(row)]
    heads = [extent(row) == 1 and row[0].endswith(":") for row in rows]
    if format in ("auto", "table") and 1 < sum(heads) <= len(heads) / 2 and heads[0] > heads[1]:
        return Start(0, False, format="blocks")
    start = _start_of_table(grid, reading)
    lists = _start_of_lists(grid, reading)
    if format in ("adjacency", "baskets"):
        return replace(lists, format=format)
    if format != "auto" or not _are_lists(name, grid, start, lists, reading, separator):
        return start
    if all(map(_is_numbers, grid)):
        return lists
    one, other = reading.declared.pair
    note = f"Each line of {name}, from line {lists.data_row + 1}, was read as one {one} and then "
    return replace(lists, note=note + f"several {other}s. If it is a table, use --format table.")


def _start_of_table(grid: Grid, reading: Reading) -> Start:
    header, usual = reading.options.header, usual_extent(grid)[0]
    if header != "no" and (found := familiar_header(grid, reading)) is not None:
        return Start(found, named=True)
    rows = [at for at, cells in enumerate(grid) if sum(map(bool, cells)) > (usual > 1)]
    rows = [at for at in rows if not re.match(COMMENT, grid[at][0])] or rows
    if not rows:
        return Start(0, named=header == "yes")
    full = next((at for at in rows if extent(grid[at]) >= usual), rows[0])
    first, body = grid[full], [grid[at] for at in rows if at > full]
    taken = f'The row "{", ".join(first[:4])}" was taken as'
    if header == "yes" or (header == "auto" and _is_header(first, body, reading)):
        # "Book" could as well be somebody's item, which "item" or "book_id" could not.
        ranks = (rank(cell, _role(cell, reading) or "id") for cell in first)
        is_sure = header == "yes" or not first[0] or any(0 in each for each in ranks if each)
        note = f"{taken} the header. If it is data, use --header no."
        return Start(full, True, None if is_sure else note)
    # Short rows above the first full one are data too, unless they are text above numbers.
    start = next(at for at in rows if at == full or not _text_above_values(grid[at], body))
    is_counting = first == list(map(str, range(len(first))))  # as pandas heads unnamed columns
    is_sure = header == "no" or (_is_data(first, body, reading) and not is_counting)
    note = f"{taken} data. If it is the header, use --header yes."
    return Start(start, False, None if is_sure else note)


def _start_of_lists(grid: Grid, reading: Reading) -> Start:
    header, first = reading.options.header, next((at for at, r in enumerate(grid) if any(r)), 0)
    if header != "no" and (found := familiar_header(grid, reading)) is not None:
        return Start(found, True, format="adjacency")
    stems = {role_of(re.sub(r"\W*\d+$", "", cell)) for cell in grid[first] if cell}
    is_header = stems == {"item"} and grid[first][0] not in {*chain(*grid[first + 1 :])}
    if header == "yes" or (header == "auto" and is_header):  # such as "Item 1, Item 2"
        return Start(first, True, format="adjacency")
    numbers = next((at for at, row in enumerate(grid) if any(row) and _is_numbers(row)), 0)
    has_title = numbers < len(grid) / 2 and all(map(_is_numbers, grid[numbers:]))
    return Start(numbers if has_title else 0, False, format="adjacency")


def _are_lists(
    name: str, grid: Grid, start: Start, lists: Start, reading: Reading, separator: str
) -> bool:
    """Whether each row holds an id and then several others. Asks if it cannot be told."""
    options, (one, other) = reading.options, reading.declared.pair
    if len(reading.declared.ids) < 2 or options.column(one) or options.column(other):
        return False
    is_title = lists.row > start.row
    rows = [row[: extent(row)] for row in grid[max(start.data_row, lists.row) :] if any(row)]
    if max(map(len, rows), default=0) <= 2 or any("" in row for row in rows):
        return False
    (usual, even), widest = usual_extent(rows), max(map(len, rows))
    is_once = len({row[0] for row in rows}) == len(rows)
    if start.named and not is_title and (not start.note or len(grid[start.row]) >= widest):
        return is_once and even < 0.8 and len(grid[start.row]) == 2 < usual
    if reading.expects_lists or _third_is_unlike_ids(rows):
        return reading.expects_lists
    # Numbers recur by chance, so only names are evidence.
    named = [[cell for cell in row if not _is_value(cell)] for row in grid]
    named = [cells for cells, row in zip(named, grid, strict=True) if cells and cells[0] == row[0]]
    firsts, later = {row[0] for row in named}, {cell for row in named for cell in row[1:]}
    are_baskets = other == "item" and len(firsts & later) >= max(1, len(firsts) / 3)
    if is_once and even < 0.9 and not are_baskets:
        return True
    further = {cell for row in rows for cell in row[2:] if not _is_value(cell)}
    recur = further & {cell for row in rows for cell in row[:2]} if other == "item" else further
    longer = sum(len(row) > usual for row in rows) / len(rows)
    is_ragged = even < 0.6 or longer > 0.2 or (is_once and (separator == " " or longer > 0))
    if are_baskets or is_ragged or len(recur) > 0.3 * len(further):
        meanings = {
            "table": f"one {one} and one {other}, with further details",
            "adjacency": f"one {one} and several {other}s",
        } | ({"baskets": "items with no user"} if other == "item" else {})
        answers = tuple(reversed(meanings) if are_baskets else meanings)
        said = " or ".join(f"{meanings[each]} ({each})" for each in answers)
        line = separator.join(rows[0][:5])
        raise ChoiceNeeded(f'Is "{line}" in {name} {said}?', "format", answers)
    return False


def _third_is_unlike_ids(rows: Grid) -> bool:
    """Whether numbers follow names, or fractions and dates follow whole numbers, as in a table."""
    seconds, thirds = ([row[at] for row in rows if len(row) > at] for at in (1, 2))
    if not any(map(_is_value, seconds)) and all(map(_is_value, thirds)):
        return True
    is_whole = re.compile(r"\d{1,8}").fullmatch
    return all(map(is_whole, seconds)) and not any(map(is_whole, thirds))


def _is_header(row: list[str], body: Grid, reading: Reading) -> bool:
    left = min(next(at for at, cell in enumerate(cells) if cell) for cells in (row, *body))
    corner, others = row[left], row[left + 1 : extent(row)]
    is_corner = not corner or (role_of(corner) in ("user", "item") and corner not in reading.known)
    if is_corner and 1 < len(others) == len(set(others)):
        return True  # of a matrix, whose columns may have numbers as names
    if _is_data(row, body, reading):
        return False
    has_digit = re.compile(r"\d").search
    is_above_codes = (
        not any(map(has_digit, row))
        and any(  # such as "who, what" above "u1, i7"
            len(below) > 1 and all(map(has_digit, below)) for _, below in _columns(row, body[:50])
        )
    )
    has_name = any(_role(cell, reading) for cell in row)
    return has_name or (len(row) > 1 and (is_above_codes or _text_above_values(row, body)))


def _is_data(row: list[str], body: Grid, reading: Reading) -> bool:
    recurs = any(cell in below for cell, below in _columns(row, body))
    return recurs or any(map(_is_value, row)) or bool((find(reading.known, row) >= 0).any())


def _columns(row: list[str], body: Grid) -> list[tuple[str, list[str]]]:
    """Each of the row's first cells, with the filled cells below it."""
    filled = ((at, cell) for at, cell in enumerate(row[:50]) if cell)
    return [(cell, [r[at] for r in body if at < len(r) and r[at]]) for at, cell in filled]


def _text_above_values(row: list[str], body: Grid) -> bool:
    columns = (below for cell, below in _columns(row, body[:50]) if not _is_value(cell))
    return any(sum(map(_is_value, below)) > 0.8 * len(below) for below in columns)


def _role(cell: str, reading: Reading) -> str | None:
    """The role that a cell would give its column. An id of the graph names no column."""
    return None if cell in reading.known else role_of(cell, (*ROLES, "id", *reading.declared.roles))


def _is_value(cell: str) -> bool:
    return cell.isdecimal() or (len(cell) < 50 and bool(_VALUE.fullmatch(cell)))


def _is_numbers(row: list[str]) -> bool:
    return not any(row) or "".join(row).isdecimal()
