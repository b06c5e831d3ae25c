"""A user-by-item matrix, in which every cell that is neither blank nor 0 is an edge."""

import io
import re
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.errors import InputError
from explorer.formats.files import File, unzipped_size
from explorer.formats.names import named, rank, role_of
from explorer.formats.reading import Reading
from explorer.formats.strays import TOTAL
from explorer.formats.table import SAMPLE_COLUMNS, Table
from explorer.formats.values import BLANK, FILLERS, as_text, read_numbers
from explorer.graph import limits
from explorer.graph.ids import find, some_of

_MOST_LEVELS = 21  # of a scale of ratings
_MOST_FIELDS = 8  # of a form, in front of its grid


def read_matrix_market(file: File) -> Table:
    from scipy.io import mminfo, mmread

    *shape, entries = mminfo(io.BytesIO(file.contents))[:3]
    limits.check(file.name, rows=max(*shape, entries), memory=150 * entries)
    matrix = mmread(io.BytesIO(file.contents), spmatrix=False)
    return from_sparse(file.name, sparse.coo_array(matrix), first=1)


def read_npz(file: File) -> Table:
    limits.check(file.name, memory=12 * unzipped_size(file))
    matrix = sparse.load_npz(io.BytesIO(file.contents))
    if hasattr(matrix, "check_format"):  # scipy's own code trusts the indices
        matrix.check_format(full_check=True)
    return from_sparse(file.name, matrix)


def from_sparse(name: str, matrix: sparse.sparray, first: int = 0) -> Table:
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise InputError(f"{name} must have two dimensions, and real numbers.")
    limits.check(name, rows=max(matrix.nnz, *matrix.shape), memory=300 * sum(matrix.shape))
    users, items = (pd.Series(range(first, first + size)) for size in matrix.shape)
    return Table(name, _rows(matrix.tocoo(), users, items), "matrix")


def is_matrix(table: Table, reading: Reading) -> bool:
    options, (one, other) = reading.options, reading.declared.pair
    if options.format in ("matrix", "table") or options.column(one) or options.column(other):
        return options.format == "matrix"
    if len(table.columns) < 3 or reading.kind == "lists":
        return False
    if other == "friend":
        return table.named and (find(reading.known, table.columns) >= 0).mean() > 0.5
    if other == "item" and named(table.columns, "user") and named(table.columns, "item"):
        return False
    corner, others, fields = _layout(table, reading)
    if len(others := others[:SAMPLE_COLUMNS]) < 2:
        return False
    sample = _without_totals(table.rows[[corner, *others]].head(200))
    cells, labels = _cells(sample.iloc[:, 1:]), as_text(sample[corner])
    values = read_numbers(cells, "point" if options.decimal == "point" else "comma")
    if np.isfinite(values).sum() <= 0.9 * cells.count():
        return False
    if other == "tag":
        return table.named and not named(fields, "tag")
    if not table.named:
        return len(others) > 2 and bool(_cells(sample).isin(["0", "1"]).all())
    # "Rating [Dal]" and "Rating [Pie]" count once. Words for counts are as likely to be items.
    familiar = {(role, rank(name, role)) for name in others if (role := role_of(name))}
    if len(familiar - {("quantity", (2, 0))}) >= len(others) / 3:
        return False
    has_gaps = ((np.nan_to_num(values) == 0) | np.isin(values, FILLERS)).mean() > 0.1
    is_corner = re.match(r"(?i)column |name$", corner) or role_of(corner) in ("user", "item")
    is_scale = len(np.unique(values)) <= _MOST_LEVELS
    is_once = labels.nunique() >= (1 if len(others) < 4 else 0.8) * labels.count()  # or nearly so
    return is_once and bool(has_gaps or (is_corner and is_scale))


def from_matrix(table: Table, reading: Reading) -> Table:
    if table.faulty:
        raise InputError(f"Line {table.faulty[0]:,} of {table.name} has too many cells.")
    limits.check(table.name, memory=60 * table.rows.size)
    corner, others, fields = _layout(table, reading)
    grid = _without_totals(table.rows[[corner, *others]])
    labels, columns = pd.Series(range(len(grid)), grid.index), pd.Series(range(grid.shape[1]))
    if table.named:
        labels = labels if role_of(corner) == "time" else as_text(grid[corner])  # a form's time
        grid = grid.iloc[:, 1:]
        columns = grid.columns.to_series()
    if grid.empty:
        raise InputError(f"The matrix in {table.name} has no cells.")
    cells = _cells(grid)
    values = read_numbers(cells, reading.options.decimal)
    if len(unread := cells[np.isnan(values)].dropna()):
        raise InputError(
            f'Line {unread.index[0]:,} of {table.name} has "{unread.iloc[0]}" where the matrix '
            "needs a number, an x or a blank."
        )
    filled = sparse.coo_array(np.nan_to_num(values).reshape(grid.shape, order="F"))
    rows, (down, along) = _rows(filled, labels, columns), reading.declared.pair
    if times := list(named(fields, "time"))[:1]:
        rows["time"] = table.rows[times[0]].reindex(rows.index).array
    if role_of(corner) == along == "item":
        rows, down, along = rows.rename(columns={"user": "item", "item": "user"}), along, down
    if reading.options.format != "matrix":
        table = table.noting(
            f"{table.name} was read as a matrix with {down}s down the side and {along}s along "
            "the top. If it is a list of rows, use --format table."
        )
    if aside := [name for name in fields if name not in times]:
        table = table.noting(f"{some_of(aside)} in {table.name} is no part of the matrix.")
    return replace(table, rows=rows, format="matrix", named=True)


def _rows(matrix: sparse.coo_array, users: pd.Series, items: pd.Series) -> pd.DataFrame:
    """A row for each filled cell, and one for each user or item that has none."""
    filled = np.nan_to_num(matrix.data) != 0
    down, along = matrix.row[filled], matrix.col[filled]
    columns = {"user": users.array[down], "item": items.array[along], "rating": matrix.data[filled]}
    lone_users = users[np.bincount(down, minlength=len(users)) == 0].dropna().to_frame("user")
    lone_items = items[np.bincount(along, minlength=len(items)) == 0].to_frame("item")
    lone = [lone_users, lone_items.set_axis([0] * len(lone_items))]
    return pd.concat([pd.DataFrame(columns, users.index[down]), *filter(len, lone)])


def _layout(table: Table, reading: Reading) -> tuple[str, list[str], list[str]]:
    """The column of the rows' labels, those of the cells, and those that are neither.

    The labels are usually first, and now and then last. A form puts its own fields in front.
    """
    names = table.columns
    if reading.kind == "item_links":  # a column of ticks for each tag, among any others
        corner = [*named(names, "item"), *named(names, "id"), *names][0]
        numbers = {n: read_numbers(table.sample(n).fillna("0"), "point") for n in names}
        ticks = [n for n in names if n != corner and np.isin(numbers[n], (0, 1)).all()]
        return corner, ticks, [name for name in names if name not in (corner, *ticks)]
    if role_of(names[-1]) == "user" and not (names[0].startswith("column ") or role_of(names[0])):
        return names[-1], names[:-1], []

    def is_field(name: str) -> bool:
        cells = _cells(table.head([name])).dropna()
        is_named = role_of(name) in ("time", "user") and not cells.isin(["0", "1"]).any()
        return len(cells) > 0 and (is_named or np.isnan(read_numbers(cells, "point")).mean() > 0.9)

    fields = [names[0], *takewhile(is_field, names[1:_MOST_FIELDS] if table.named else ())]
    if role_of(names[0]) != "time" and len(names) <= 2 * len(fields):
        fields = fields[:1]
    corner = [*named(fields, "user"), *(n for n in fields if role_of(n) != "time"), *fields][0]
    return corner, names[len(fields) :], [name for name in fields if name != corner]


def _cells(grid: pd.DataFrame) -> pd.Series:
    """Every cell, column after column."""
    if (grid.dtypes == "object").all():
        lines = np.tile(grid.index, grid.shape[1])
        cells = pd.Series(grid.to_numpy().ravel("F"), lines, object, "a cell")
    else:
        cells = pd.concat([column for _, column in grid.items()]).rename("a cell")
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    cells = as_text(cells)
    return cells.mask(cells.str.fullmatch(BLANK))


def _without_totals(grid: pd.DataFrame) -> pd.DataFrame:
    labels = as_text(grid.iloc[:, 0]).dropna().tail(1)
    has_margins = [*labels, grid.columns[-1]] == ["All", "All"]  # as pandas writes them
    if has_margins or re.fullmatch(TOTAL, grid.columns[-1]):
        grid = grid.iloc[:, :-1]
    return grid.drop(index=labels.index[labels.str.fullmatch(TOTAL) | has_margins])
