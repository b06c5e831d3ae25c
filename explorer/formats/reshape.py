"""Operations that bring a table to one user and one item in each row."""

import csv
import re

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from explorer.formats.detect.values import Mask, as_text, distinct
from explorer.formats.table import Table, has_text
from explorer.graph import limits
from explorer.graph.ids import Indices

MARKS = {"pipe": "|", "semicolon": ";", "newline": "\n", "comma": ",", "slash": " / ", "space": " "}
_TIMES = r"^\d+ ?[x×] | [x×] ?\d+$"  # as in "2 x Mug"
_LIST = r"(?s)\[.*\]|\{.*\}"  # as Python, JSON and PostgreSQL write one


def are_bracketed(cells: pd.Series) -> bool:
    return bool(cells.dropna().head(1000).str.fullmatch(_LIST).mean() > 0.5)


def parts_of(cells: pd.Series, mark: str) -> tuple[pd.Series, Indices]:
    """What stands between the marks of each cell, and the position of each part's cell."""
    if are_bracketed(cells):
        lists = pa.array(
            [_listed(cell, mark) for cell in cells.fillna("[]")], pa.list_(pa.large_string())
        )
    else:
        lists = compute.split_pattern(pa.array(cells.fillna("")), mark)
    lists = lists.combine_chunks() if isinstance(lists, pa.ChunkedArray) else lists
    parts = as_text(compute.list_flatten(lists).to_pandas())
    if parts.str.startswith('"').any():
        parts = parts.str.replace(r'^"(.+)"$', r"\1", regex=True)
    filled = parts.notna().to_numpy()
    if filled.any() and parts[filled].head(1000).str.contains(_TIMES).all():
        parts = parts.str.replace(_TIMES, "", regex=True)
    return parts[filled], np.asarray(compute.list_parent_indices(lists))[filled]


def _listed(cell: str, mark: str) -> list[str]:
    if not re.fullmatch(_LIST, cell):
        return [cell]
    inner = " ".join(cell[1:-1].splitlines()).strip()
    quote = "'" if inner.startswith("'") else '"'
    if quote not in inner or len(mark) > 1 or len(inner) > csv.field_size_limit():
        return inner.split(mark)
    fields = next(csv.reader([inner], delimiter=mark, quotechar=quote, skipinitialspace=True))
    # Python turns to double quotes for a name with an apostrophe.
    return [field.removeprefix('"').removesuffix('"') for field in fields]


def split_cells(table: Table, name: str, mark: str, beside: list[str]) -> tuple[Table, list[str]]:
    """Give each item in the column's cells a row of its own.

    Columns in `beside` that list as many values in every row are split too, and are returned.
    """
    cells = as_text(table.rows[name])
    total = len(cells) + int(
        compute.sum(compute.count_substring(pa.array(cells), mark)).as_py() or 0
    )
    limits.check_rows(total, table.name)
    limits.require_memory_to_read(total * (100 + 30 * len(table.columns)), table.name)
    parts, sources = parts_of(cells, mark)
    counts = np.bincount(sources, minlength=len(cells))
    columns = {name: parts}
    for other in beside:
        others, their_sources = parts_of(as_text(table.rows[other]), mark)
        if np.array_equal(their_sources, sources):
            columns[other] = others
    # A row without any item stays, to be dropped with its reason.
    everyone = np.repeat(np.arange(len(cells)), np.maximum(counts, 1))
    at = np.where(counts[everyone] > 0, np.cumsum(counts[everyone] > 0) - 1, -1)
    rows = table.rows.iloc[everyone].copy()
    for column, values in columns.items():
        rows[column] = values.array.take(at, allow_fill=True)
    shown = {sign: word for word, sign in MARKS.items()}.get(mark, f'"{mark}"')
    step = (
        f'{(counts > 1).sum():,} cell(s) of "{name}" were split at each {shown}, '
        f"into {counts[counts > 1].sum():,} rows."
    )
    return table.reshaped(rows, step), list(columns)


def group_starts(column: pd.Series) -> Mask:
    """The rows where a new value begins. A blank continues the value above it."""
    codes, text = distinct(column)
    codes = pd.Series(codes).mask(np.append(text.isna(), True)[codes]).ffill().fillna(-1).to_numpy()
    return np.diff(codes, prepend=-2) != 0


def fill_down(table: Table, names: list[str], within: str | None) -> Table:
    """Give blanks in these columns the value above, but never across the start of a group."""
    rows, positions = table.rows.copy(deep=False), np.arange(len(table.rows))
    blanks = {name: as_text(rows[name]).isna().to_numpy() for name in names}
    starts = ~blanks[names[0]] if within is None else group_starts(rows[within])
    is_row = has_text(rows)
    steps = []
    for name, blank in blanks.items():
        above = np.maximum.accumulate(np.where(starts | ~blank, positions, 0))
        if count := np.count_nonzero(filling := blank & is_row & ~blank[above]):
            rows[name] = rows[name].array.take(np.where(filling, above, positions))
            scope = f' within each "{within}"' if within else ""
            steps.append(f'{count:,} blank(s) in "{name}" were filled from the row above{scope}.')
    return table.reshaped(rows, *steps)


def stack_columns(table: Table, groups: list[dict[str, str]]) -> Table:
    """Turn repeated groups of columns into rows. Each group maps the new names to its own."""
    repeated = {name for group in groups for name in group.values()}
    shared = table.rows[[name for name in table.columns if name not in repeated]]
    limits.require_memory_to_read(40 * len(groups) * (shared.size + len(shared)), table.name)
    parts, sources = [], []
    for number, group in enumerate(groups):
        own = pd.DataFrame({new: as_text(table.rows[old]).array for new, old in group.items()})
        at = np.flatnonzero(own.notna().any(axis="columns") | (number == 0))
        parts.append(shared.iloc[at].assign(**{new: own[new].array[at] for new in own}))
        sources.append(at)
    order = np.argsort(np.concatenate(sources), kind="stable")
    first, last = (next(iter(group.values())) for group in (groups[0], groups[-1]))
    step = (
        f'{len(groups):,} columns, from "{first}" to "{last}", were read as rows. '
        "To keep them apart, use --format table."
    )
    return table.reshaped(pd.concat(parts).iloc[order], step)
