"""From the raw cells of a sheet or a text file to a table, once it is known where data starts."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from explorer.formats.header import Grid, Start, find_start
from explorer.formats.reading import Reading
from explorer.formats.table import MADE_FORMATS, SAMPLE_ROWS, Table, distinct_names
from explorer.graph import limits
from explorer.graph.ids import counted

HEADING = "block heading"  # the column that is made of lines such as "Ana:"
LISTS = pa.list_(pa.large_string())


def from_grid(name: str, grid: Grid, format: str, reading: Reading) -> Table:
    limits.check(name, columns=max(map(len, grid)))
    start = find_start(name, grid[:SAMPLE_ROWS], reading)
    if start.format in MADE_FORMATS:
        return from_lists(name, pa.array(grid, LISTS), start)
    cells = pd.DataFrame(grid, range(1, len(grid) + 1), dtype="str").fillna("")
    return from_cells(Table(name, cells, format), start)


def from_cells(table: Table, start: Start) -> Table:
    """Cut a table of raw cells down to its data, under the header's names."""
    top = table.rows.head(start.data_row + 1).to_numpy(object, na_value="")
    header = top[start.row] if start.named else [""] * top.shape[1]
    is_ruled = bool(re.fullmatch(r"[ :]*-{3}[-: +]*", "".join(top[start.data_row :].flat)))
    first = start.data_row + is_ruled
    rows = table.rows.iloc[first:].set_axis(distinct_names(header), axis="columns")
    unnamed = [name for name, cell in zip(rows, header, strict=True) if not cell.strip()]
    rows = rows.drop(columns=[name for name in unnamed if _is_empty(rows[name])])
    faulty = [number for number in table.faulty if number > first]
    table = replace(table, rows=rows, named=start.named, faulty=faulty)
    if titles := [text for row in top[: start.row] if (text := " ".join(row).strip())]:
        lines = counted(len(titles), "line")
        table = table.noting(f'Skipped {lines} above the table, from "{titles[0][:60]}".')
    if start.format == "blocks":
        return _from_blocks(table)
    return table.noting(start.note) if start.note else table


def from_lists(name: str, lines: pa.ListArray, start: Start) -> Table:
    """Each line's items get a row each. A user who has none keeps a row with no item."""
    lines = lines[start.data_row :]
    cells = compute.utf8_trim_whitespace(compute.list_flatten(lines)).to_pandas()
    line_of = np.asarray(compute.list_parent_indices(lines))
    filled, steps = (cells != "").to_numpy(), []
    if start.format == "baskets":
        kept, items = filled, cells.array[filled]
        users, distinct = pd.factorize(line_of[kept])
        steps.append(f"Each of {len(distinct):,} lines was taken as one user, numbered from 0.")
    else:
        is_user = np.diff(line_of, prepend=-1) > 0
        codes, distinct = pd.factorize(cells[is_user])
        sizes = np.bincount(line_of[filled], minlength=len(lines))
        kept = filled & (~is_user | (sizes[line_of] == 1))
        users = pd.Categorical.from_codes(codes[is_user.cumsum() - 1][kept], distinct)
        items = cells.array[kept]
        if (is_lone := is_user[kept]).any():
            items[is_lone] = None
    rows = pd.DataFrame({"user": users, "item": items}, line_of[kept] + start.data_row + 1)
    notes = (start.note,) if start.note else ()
    return Table(name, rows, start.format, steps=tuple(steps), notes=notes)


def _from_blocks(table: Table) -> Table:
    """Lines such as "Ana:" each head a block of rows."""
    rows, first = table.rows, table.rows.iloc[:, 0].str.strip()
    is_head = first.str.endswith(":") & (rows.iloc[:, 1:] == "").all(axis="columns")
    headings = first.where(is_head).str.removesuffix(":").ffill()
    rows.insert(0, HEADING, headings.where((rows != "").any(axis="columns")))
    step = f'{is_head.sum():,} headings, such as "{first[is_head].iloc[0]}", were filled down.'
    return table.reshaped(rows[~is_head], step)


def _is_empty(column: pd.Series) -> bool:
    return all((part.str.strip() == "").all() for part in (column.head(100), column))
