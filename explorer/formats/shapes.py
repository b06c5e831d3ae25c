"""Bringing a wide table to one pair of ids in each row."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from explorer.formats.matrix import from_matrix, is_matrix
from explorer.formats.names import named, role_of
from explorer.formats.options import EACH_ROW, ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.table import Table
from explorer.formats.values import as_text
from explorer.graph import limits

_NUMBERED = re.compile(r"(?!column )(\D*?)(\d{1,4})(\D*)")
_TICKS = ["0", "1", "True", "False", "TRUE", "FALSE", "true", "false"]


def as_pairs(table: Table, reading: Reading) -> Table:
    if table.has_own_columns and len(reading.declared.ids) > 1:
        table = _with_columns_stacked(_with_rows_numbered(table, reading), reading)
        table = from_matrix(table, reading) if is_matrix(table, reading) else table
    if table.has_own_columns:
        return table
    names = dict(zip(("user", "item"), reading.declared.pair, strict=True))
    return table.reshaped(table.rows.rename(columns=names))


def _with_rows_numbered(table: Table, reading: Reading) -> Table:
    """Each row is one user, where asked, or where every column is an item's ticks."""
    options, first = reading.options, "".join(table.columns[:1])
    is_ticks = (
        table.named
        and options.format in ("auto", "matrix")
        and min(table.rows.shape) > 2
        and not (options.user_column or role_of(first) or first.startswith("column "))
        and table.rows.iloc[:200, :20].astype("str").isin(_TICKS).all(axis=None)
    )
    if EACH_ROW in table.columns or not (is_ticks or options.user_column == EACH_ROW):
        return table
    rows = table.rows.copy(deep=False)
    rows.insert(0, EACH_ROW, np.arange(len(rows)))
    step = f"Each of {len(rows):,} rows was taken as one user, numbered from 0."
    return table.reshaped(rows, step)


def _with_columns_stacked(table: Table, reading: Reading) -> Table:
    """Columns such as "tag1" and "tag2", or "Item 1 SKU" and "Item 1 Qty", become rows."""
    options, (one, other) = reading.options, reading.declared.pair
    if options.format in ("table", "matrix") or str(options.column(other)) in table.columns:
        return table
    # Bare numbers are a list's ranks, but a matrix's items.
    names = [name for name in table.columns if reading.kind == "lists" or not name.isdecimal()]
    series = _numbered_series(names)
    numbered = {name for names in series.values() for name in names.values()}
    rest = [name for name in table.columns if name not in numbered]
    listing = [stem for stem in series if role_of(stem, (other, "title"))]
    listing = listing or (list(series) if len(rest) <= 3 else [])
    if not listing or named(rest, other, 1 if other == "friend" else 9):
        return table
    if other == "friend" and not named(rest, one):  # "user1" and "user2" are a pair
        return table
    cells = (table.head(list(series[stem].values())) for stem in listing)
    if reading.kind != "lists" and not any(map(_lists_ids, cells)):
        return table
    if not rest:
        question = f"{table.name} has no column that names a user. Is each line one user's items?"
        raise ChoiceNeeded(question, "format", ("baskets",))
    numbers = series[listing[0]].keys()
    stems = [stem for stem in series if series[stem].keys() == numbers]
    return _stacked(table, [{stem: series[stem][n] for stem in stems} for n in sorted(numbers)])


def _numbered_series(names: list[str]) -> dict[str, dict[int, str]]:
    """The names that differ only in a number, by what they have in common and by that number."""
    series: dict[str, dict[int, str]] = defaultdict(dict)
    for found in filter(None, map(_NUMBERED.fullmatch, names)):
        stem = f"{found[1].strip(' _#.:[(/')} {found[3].strip(' _.:-])/')}".strip() or "item"
        series[stem][int(found[2])] = found[0]
    for stem in series.keys() & set(names):  # as in "tag, tag2"
        series[stem][0 if 1 in series[stem] else 1] = stem
    return {stem: each for stem, each in series.items() if 1 in each and len(each) > 1}


def _lists_ids(cells: pd.DataFrame) -> bool:
    """Unlike ratings, listed ids fill each row from the left, and differ within it."""
    filled, values = cells.notna().to_numpy(), cells.stack().dropna()
    if values.empty or (filled[:, 1:] & ~filled[:, :-1]).any(axis=1).mean() > 0.1:
        return False
    are_ratings = values.str.fullmatch(r"-?(\d|10|\d+[.,]\d+)").mean() > 0.7
    return not are_ratings and values.droplevel(1).reset_index().duplicated().mean() < 0.1


def _stacked(table: Table, groups: list[dict[str, str]]) -> Table:
    """Each group maps the new columns' names to its own."""
    shared = table.rows.drop(columns=[name for group in groups for name in group.values()])
    limits.check(table.name, memory=40 * len(groups) * (shared.size + len(shared)))
    parts: list[pd.DataFrame] = []
    for group in groups:
        part = shared.assign(**{new: as_text(table.rows[old]).array for new, old in group.items()})
        parts.append(part.dropna(subset=list(group), how="all") if parts else part)
    first, last = (next(iter(group.values())) for group in (groups[0], groups[-1]))
    step = f'The columns "{first}" to "{last}" were read as rows. If not so, use --format table.'
    return table.reshaped(pd.concat(parts).sort_index(kind="stable"), step)
