"""A user-by-item matrix, in which every cell that is neither blank nor 0 is an edge."""

import io
import re
import zlib
from dataclasses import replace
from itertools import takewhile
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.errors import InputError
from explorer.formats.detect.names import meaning, role_of
from explorer.formats.detect.strays import TOTAL
from explorer.formats.detect.values import BLANK, FILLERS, as_text, read_numbers
from explorer.formats.files import File, unzipped_size
from explorer.formats.options import DataOptions
from explorer.formats.table import Table, with_lone_nodes
from explorer.graph import limits
from explorer.graph.ids import some_of

_MOST_LEVELS = 21
_MOST_FIELDS = 8


def is_matrix(table: Table, options: DataOptions) -> bool:
    if options.format in ("matrix", "table") or options.user_column or options.item_column:
        return options.format == "matrix"
    if len(table.columns) < 3 or not table.has_own_columns or table.exact:
        return False
    if {"user", "item"} <= set(map(role_of, table.columns)):
        return False
    corner, others, _ = _layout(table)
    known = set(map(meaning, others)) - {None}  # "Rating [Dal]" and "Rating [Pie]" count once
    known -= {meaning("visits")}  # words for counts are as likely to be items
    if len(others) < 2 or len(known) >= len(others) / 3:
        return False
    sample = replace(table, rows=table.rows[[corner, *others[:200]]].head(200)).sample
    if sample.empty:
        return False
    sample = _without_totals(sample)
    cells = _cells(sample.iloc[:, 1:])
    values = read_numbers(cells, "point" if options.decimal == "point" else "comma")
    if np.isfinite(values).sum() <= 0.9 * cells.count():
        return False
    if not table.named:
        return len(others) > 2 and bool(_cells(sample).isin(["0", "1"]).all())
    has_gaps = ((np.nan_to_num(values) == 0) | np.isin(values, FILLERS)).mean() > 0.1
    is_corner = corner.startswith("column ") or role_of(corner) in ("user", "item")
    few_levels = len(np.unique(values)) <= _MOST_LEVELS
    # A form may be answered twice.
    is_once = sample[corner].nunique() >= (1 if len(others) < 4 else 0.8) * sample[corner].count()
    return is_once and (has_gaps or ((is_corner or corner.lower() == "name") and few_levels))


def read_sparse(file: File, form: str) -> Table:
    """MatrixMarket numbers its rows and columns from 1, and scipy's own files from 0."""
    from scipy.io import mminfo, mmread

    try:
        if form == "mtx":
            *shape, entries = mminfo(io.BytesIO(file.contents))[:3]
            limits.check_rows(max(*shape, entries), file.name)
            limits.require_memory_to_read(150 * entries, file.name)
            return from_sparse(file.name, sparse.coo_array(mmread(io.BytesIO(file.contents))), 1)
        limits.require_memory_to_read(12 * unzipped_size(file), file.name)
        matrix = sparse.load_npz(io.BytesIO(file.contents))
        if hasattr(matrix, "check_format"):  # scipy's own code trusts the indices
            matrix.check_format(full_check=True)
        return from_sparse(file.name, matrix)
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError, RuntimeError, BadZipFile, zlib.error) as error:
        raise InputError(f"{file.name} is not a matrix that can be read: {error}") from error


def from_sparse(name: str, matrix: sparse.sparray, first: int = 0) -> Table:
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise InputError(f"{name} must have two dimensions, and real numbers.")
    limits.check_rows(max(matrix.nnz, *matrix.shape), name)
    limits.require_memory_to_read(300 * sum(matrix.shape), name)
    users, items = (pd.Series(range(first, first + size)) for size in matrix.shape)
    return Table(name, matrix_rows(matrix.tocoo(), users, items), "matrix")


def from_matrix(table: Table, options: DataOptions) -> Table:
    if faulty := [rows[0] for rows in table.faults.values() if len(rows)]:
        raise InputError(f"Line {faulty[0]:,} of {table.name} has more cells than there are items.")
    limits.require_memory_to_read(60 * table.rows.size, table.name)
    corner, others, fields = _layout(table)
    grid = _without_totals(table.rows[[corner, *others]])
    if table.named and role_of(corner) == "time":  # a form without names
        labels, grid = pd.Series(range(len(grid)), grid.index), grid.iloc[:, 1:]
        columns = grid.columns.to_series()
    elif table.named:
        labels, grid = as_text(grid.iloc[:, 0]), grid.iloc[:, 1:]
        columns = grid.columns.to_series()
    else:
        labels = pd.Series(range(len(grid)), grid.index)
        columns = pd.Series(range(grid.shape[1]))
    if grid.empty:
        raise InputError(f"The matrix in {table.name} has no cells.")
    cells = _cells(grid)
    values = read_numbers(cells, options.decimal)
    if len(unread := cells[np.isnan(values)].dropna()):
        raise InputError(
            f'Line {unread.index[0]:,} of {table.name} has "{unread.iloc[0]}" where the matrix '
            "needs a number, an x or a blank."
        )
    matrix = sparse.coo_array(np.nan_to_num(values).reshape(grid.shape, order="F"))
    rows = matrix_rows(matrix, labels, columns)
    sides = "users", "items"
    if times := [name for name in fields if role_of(name) == "time"]:
        rows["time"] = table.rows[times[0]].reindex(rows.index).array
    if role_of(corner) == "item":
        rows, sides = rows.rename(columns={"user": "item", "item": "user"}), ("items", "users")
    note = (
        f"{table.name} was read as a matrix with {sides[0]} down the side and {sides[1]} along "
        "the top. If it is a list of rows, use --format table."
    )
    notes = table.notes if options.format == "matrix" else (*table.notes, note)
    if aside := [name for name in fields if name not in times[:1]]:
        notes = (*notes, f"{some_of(aside)} in {table.name} held no numbers, and was left out.")
    return replace(table, rows=rows, format="matrix", named=True, faults={}, notes=notes)


def matrix_rows(matrix: sparse.coo_array, users: pd.Series, items: pd.Series) -> pd.DataFrame:
    """A row for each filled cell, and for each user or item that has none."""
    filled = np.nan_to_num(matrix.data) != 0
    down, along = matrix.row[filled], matrix.col[filled]
    edges = pd.DataFrame(
        {"user": users.array[down], "item": items.array[along], "rating": matrix.data[filled]},
        users.index[down],
    )
    lone_users = users[np.bincount(down, minlength=len(users)) == 0].dropna()
    lone_items = items[np.bincount(along, minlength=len(items)) == 0]
    lone_items.index = np.zeros(len(lone_items), int)
    lone = pd.concat([lone_users.to_frame("user"), lone_items.to_frame("item")])
    return with_lone_nodes(edges, lone)


def _layout(table: Table) -> tuple[str, list[str], list[str]]:
    """The column of the rows' labels, those of the cells, and those that are neither.

    The labels are usually first, and now and then last. A form puts its own fields around them.
    """
    names = table.columns
    if role_of(names[-1]) == "user" and not (names[0].startswith("column ") or role_of(names[0])):
        return names[-1], names[:-1], []
    if not table.named:
        return names[0], names[1:], []

    def is_field(name: str) -> bool:
        cells = _cells(table.rows[[name]].head(200)).dropna()
        if role_of(name) in ("time", "user") and len(cells) and not cells.isin([0, 1, "1"]).any():
            return True
        return len(cells) > 0 and bool(np.isnan(read_numbers(cells, "point")).mean() > 0.9)

    front = list(takewhile(is_field, names[1:_MOST_FIELDS]))
    fields = [names[0], *front]
    labels = [name for name in fields if role_of(name) == "user"]
    labels += [name for name in fields if role_of(name) != "time"]
    if front and not (role_of(names[0]) == "time" or len(names) > 2 * len(fields) + 1):
        return names[0], names[1:], []
    corner = (labels or fields)[0]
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
    labels = as_text(grid.iloc[:, 0])
    last = labels.last_valid_index()
    if last is not None and labels[last] == grid.columns[-1] == "All":  # pandas' margins
        return grid.iloc[:, :-1].drop(index=last)
    if re.fullmatch(TOTAL, grid.columns[-1]):
        grid = grid.iloc[:, :-1]
    return grid.drop(index=last) if last is not None and re.fullmatch(TOTAL, labels[last]) else grid
