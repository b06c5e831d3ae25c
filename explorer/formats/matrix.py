"""A user-by-item matrix, in which every cell that is neither blank nor 0 is an edge."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.errors import InputError
from explorer.formats.detect.names import role_of
from explorer.formats.detect.values import as_text, read_numbers
from explorer.formats.options import DataOptions
from explorer.formats.table import Table, with_lone_nodes
from explorer.graph import limits

TOTAL = r"(?i)(grand |sub-?)?(totals?|sum|summe|gesamt(summe|ergebnis)?|totaal|totale)( général)?:?"
_GAP = r"(?i)-|–|\.|\?|n/?a|nan|null|none"
_MOST_LEVELS = 21


def is_matrix(table: Table, options: DataOptions) -> bool:
    if options.format in ("matrix", "table") or options.user_column or options.item_column:
        return options.format == "matrix"
    if len(table.columns) < 3 or table.format in ("adjacency", "graphml"):
        return False
    roles = [role_of(name) for name in table.columns]
    corner, *others = _labels_first(table.columns)
    known = sum(map(bool, map(role_of, others)))
    if known >= len(others) / 3 or {"user", "item"} <= set(roles) or table.sample.empty:
        return False
    sample = _without_totals(table.sample[[corner, *others[:200]]]).head(200)
    cells = _cells(sample.iloc[:, 1:])
    values = read_numbers(cells, "point" if options.decimal == "point" else "comma")
    if np.isfinite(values).sum() <= 0.9 * cells.count():
        return False
    if not table.named:
        return len(others) > 2 and bool(_cells(sample).isin(["0", "1"]).all())
    has_gaps = (np.nan_to_num(values) == 0).mean() > 0.1
    is_corner = corner.startswith("column ") or role_of(corner) in ("user", "item")
    few_levels = len(np.unique(values)) <= _MOST_LEVELS
    return sample[corner].dropna().is_unique and (has_gaps or (is_corner and few_levels))


def from_matrix(table: Table, options: DataOptions) -> Table:
    if faulty := [rows[0] for rows in table.faults.values() if len(rows)]:
        line = table.rows.index[faulty[0]]
        raise InputError(f"Line {line:,} of {table.name} has more cells than the matrix has items.")
    limits.require_memory_to_read(60 * table.rows.size, table.name)
    names = _labels_first(table.columns)
    grid = _without_totals(table.rows[names])
    if table.named:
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
    if role_of(names[0]) == "item":
        rows, sides = rows.rename(columns={"user": "item", "item": "user"}), ("items", "users")
    note = (
        f"{table.name} was read as a matrix with {sides[0]} down the side and {sides[1]} along "
        "the top. If it is a list of rows, use --format table."
    )
    notes = table.notes if options.format == "matrix" else (*table.notes, note)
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


def _labels_first(names: list[str]) -> list[str]:
    """The rows' labels are usually in the first column, and now and then in the last."""
    at_end = role_of(names[-1]) == "user" and not names[0].startswith("column ")
    return [names[-1], *names[:-1]] if at_end and not role_of(names[0]) else names


def _cells(grid: pd.DataFrame) -> pd.Series:
    """Every cell, column after column."""
    cells = pd.concat([column for _, column in grid.items()]).rename("a cell")
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    cells = as_text(cells)
    return cells.mask(cells.str.fullmatch(_GAP))


def _without_totals(grid: pd.DataFrame) -> pd.DataFrame:
    labels = as_text(grid.iloc[:, 0])
    last = labels.last_valid_index()
    if last is not None and labels[last] == grid.columns[-1] == "All":  # pandas' margins
        return grid.iloc[:, :-1].drop(index=last)
    if re.fullmatch(TOTAL, grid.columns[-1]):
        grid = grid.iloc[:, :-1]
    return grid.drop(index=last) if last is not None and re.fullmatch(TOTAL, labels[last]) else grid
