"""Deciding which operations a table needs before each row is one user and one item."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from explorer.formats import reshape
from explorer.formats.detect.names import is_order, role_of
from explorer.formats.detect.values import NUMBER, Mask, as_text
from explorer.formats.options import (
    ALL_ROWS,
    EACH_ROW,
    NO_COLUMN,
    RULES,
    ChoiceNeeded,
    DataOptions,
)
from explorer.formats.reading import Reading
from explorer.formats.table import Table
from explorer.formats.writers import LONE_NODE
from explorer.graph.ids import find

_NUMBERED = re.compile(r"(\D+?)(\d{1,4})(\D*)")
_FILL_EVIDENCE_ROWS = 20_000
_TICKS = ["0", "1", "True", "False", "TRUE", "FALSE", "true", "false"]


def with_rows_numbered(table: Table, options: DataOptions) -> Table:
    """Each row is one user, where asked, or where every column is an item's ticks."""
    names = table.columns
    is_ticks = (
        table.named
        and options.format in ("auto", "matrix")
        and min(table.rows.shape) > 2
        and not (options.user_column or role_of(names[0]) or names[0].startswith("column "))
        and table.rows.iloc[:200, :20].astype("str").isin(_TICKS).all(axis=None)
    )
    if EACH_ROW in names or not (is_ticks or options.user_column == EACH_ROW):
        return table
    rows = table.rows.copy(deep=False)
    rows.insert(0, EACH_ROW, np.arange(len(rows)))
    step = f"Each of {len(rows):,} rows was taken as one user, numbered from 0."
    return table.reshaped(rows, step)


def with_columns_stacked(table: Table, options: DataOptions, are_lists: bool = False) -> Table:
    """An order on one line has columns such as "Item 1 SKU", "Item 1 Qty" and "Item 2 SKU"."""
    if options.format not in ("auto", "xlsx", "parquet", "json") or not table.named or table.exact:
        return table
    if options.item_column and str(options.item_column) in table.columns:
        return table
    series: dict[str, dict[int, str]] = defaultdict(dict)
    for name in table.columns:
        if (found := _NUMBERED.fullmatch(name)) and not name.startswith("column "):
            stem = " ".join(f"{found[1].strip(' _#.:[(/')} {found[3].strip(' _.:-])/')}".split())
            series[stem][int(found[2])] = name
    series = {stem: names for stem, names in series.items() if {1, 2} <= names.keys()}
    numbered = {name for names in series.values() for name in names.values()}
    if not series or any(role_of(name) == "item" for name in {*table.columns} - numbered):
        return table
    listing = [stem for stem in series if role_of(stem) in ("item", "title")]
    listing = listing or (list(series) if len(numbered) + 3 >= len(table.columns) else [])
    cells = (table.sample[list(series[stem].values())] for stem in listing)
    if not (listing and are_lists) and not any(map(_lists_items, cells)):
        return table
    if not any(role_of(name) == "user" for name in table.columns) and numbered == {*table.columns}:
        question = f"{table.name} has no column that names a user. Is each line one user's items?"
        raise ChoiceNeeded(question, "format", ("baskets",))
    numbers = series[listing[0]].keys()
    stems = [stem for stem in series if series[stem].keys() == numbers]
    groups = [{stem: series[stem][number] for stem in stems} for number in sorted(numbers)]
    return reshape.stack_columns(table, groups)


def _lists_items(cells: pd.DataFrame) -> bool:
    """Rather than rating them: such cells fill each row from the left, and differ within it."""
    filled = cells.notna().to_numpy()
    values = cells.stack().dropna()
    if values.empty or (filled[:, 1:] & ~filled[:, :-1]).any(axis=1).mean() > 0.1:
        return False
    if values.str.fullmatch(r"-?(\d|10|\d+[.,]\d+)").mean() > 0.7:
        return False
    repeats = pd.MultiIndex.from_arrays([values.index.get_level_values(0), values]).duplicated()
    return bool(repeats.mean() < 0.1)


def _is_tidy(table: Table) -> bool:
    return table.exact or table.format in ("adjacency", "matrix") or LONE_NODE in table.rows


def fill_users_down(reading: Reading) -> None:
    """An order's date and status are left blank on its further rows, just as its customer is."""
    table, roles, within = reading.table, reading.roles, reading.options.fill_down
    ruled = [table.find(name) for option in RULES for name, _ in reading.options.rules(option)]
    fillable = list(dict.fromkeys(filter(None, [roles["user"], roles.get("time"), *ruled])))
    if within is None and not _is_tidy(table):
        within = _group_to_fill(reading, fillable)
    if within not in (None, NO_COLUMN):
        column = None if within == ALL_ROWS else table.require(within)
        if (filled := reshape.fill_down(table, fillable, column)).steps != table.steps:
            reading.table, reading.settled["fill_down"] = filled, column or ALL_ROWS


def split_item_cells(reading: Reading) -> None:
    """For interactions, whose ids are not known beforehand."""
    found = None
    if reading.options.item_separator is None and not _is_tidy(reading.table):
        found = _mark_between_items(reading)
    split_cells(reading, "item", found)


def split_known_cells(reading: Reading, role: str, ids: pd.Index) -> None:
    """Split cells that are not among the ids, if their parts are."""
    cells = reading.table.labels(reading.roles[role]).categories
    cells = cells[find(ids, cells) < 0].to_series()
    for word, mark in {**reshape.MARKS, "tab": "\t"}.items():
        parts, _ = reshape.parts_of(cells[cells.str.contains(mark, regex=False)], mark)
        if len(parts) and (find(ids, parts.head(10_000)) >= 0).mean() >= 0.5:
            return split_cells(reading, role, mark if word == "tab" else word)
    return split_cells(reading, role, None)


def split_cells(reading: Reading, role: str, found: str | None) -> None:
    """Split at the caller's mark, or else at the one found, unless the caller named the column."""
    roles, word = reading.roles, reading.options.item_separator
    if word is None and found and reading.options.column(role) and role != "tag":
        reading.notes.append(
            f'Some cells of "{roles[role]}" look like several {role}s, but each was read as one. '
            f"To split them, use --item-separator {found}."
        )
    elif (word := word or found) and word != NO_COLUMN:
        beside = [roles[each] for each in roles.keys() - {"user", role, "time", "list"}]
        mark = reshape.MARKS.get(word, word)
        reading.table, split = reshape.split_cells(reading.table, roles[role], mark, beside)
        if "title" in roles and roles["title"] not in split:  # it is no longer one item's
            del roles["title"]
        reading.settled["item_separator"] = word


def _group_to_fill(reading: Reading, fillable: list[str]) -> str | None:
    """The column of the orders or groups that name their user only once, if there is one."""
    table, roles = reading.table, reading.roles
    head = table.rows.head(_FILL_EVIDENCE_ROWS)
    filled = {name: as_text(head[name]).notna().to_numpy() for name in fillable}
    if all(each.all() for each in filled.values()):
        return None
    is_row = as_text(head[roles["item"]]).notna().to_numpy() | filled[roles["user"]]
    head = head[is_row]
    others = [name for name in table.columns[:60] if name not in roles.values()]
    for name in fillable:
        named = filled[name][is_row]
        if named.all() or not named.any():
            continue
        for other in sorted(others, key=lambda other: not is_order(other)):
            if other != name and _groups(head[other], named, is_order(other)):
                return other
    users, items = as_text(head[roles["user"]]), as_text(head[roles["item"]])
    is_total = (users.str.contains("(?i)total|ergebnis") & items.isna()).to_numpy()
    closes_blanks = (is_total & users.shift().isna()).any()
    users, items = users[~is_total], items[~is_total]
    named = users.notna().to_numpy()
    # In an outline, a user is never written twice in a row, and most are followed by blanks.
    followed = named[:-1] & ~named[1:]
    is_once = users.dropna().is_unique and (~named).sum() > 1
    if named.sum() < 2 or not named[0] or not (is_once or followed.sum() >= 0.4 * named.sum()):
        return None
    if users.eq(users.shift()).sum() > 0.1 * named.sum() or any(map(is_order, others)):
        return None
    if closes_blanks or items[named].isna().all():  # subtotals or headings mark the groups
        return ALL_ROWS
    question = (
        f'{(~named).mean():.0%} of the rows of {table.name} have a blank "{roles["user"]}". '
        "Do they belong to the user above them (all), or to no one (none)?"
    )
    reading.doubt(question, "fill_down", ALL_ROWS, NO_COLUMN)
    return None


def _groups(column: pd.Series, named: Mask, is_named_order: bool) -> bool:
    """Whether the column marks groups whose first row alone is `named`."""
    starts = reshape.group_starts(column)
    continued = np.unique((group := starts.cumsum() - 1)[~named & named[starts][group]])
    if is_named_order:
        return len(continued) > 0
    keys = as_text(column[starts])
    is_key = keys.notna().all() and keys.is_unique and not keys.str.contains(r"\d[.,]\d").any()
    # A column that is blank wherever the user is, such as their town, says nothing of guests.
    is_whole = as_text(column).notna().all()
    return bool(is_key and is_whole and len(continued) > 1 and starts[named].all())


def _mark_between_items(reading: Reading) -> str | None:
    """Items in a list recur at any place in it. The halves of "Mug, blue" keep their places."""
    table, roles = reading.table, reading.roles
    sample = table.sample.dropna(subset=roles["item"])
    for lines in table.faults.values():  # their last cell holds the fields that were too many
        sample = sample[~sample.index.isin(lines)]
    cells = sample[roles["item"]].drop_duplicates()
    if cells.str.isalnum().all():
        return None
    are_lists = reshape.are_bracketed(cells) and not cells.str.contains("['\"]:").any()
    if are_lists and cells.str.contains(r",|\d\s+\d|'").any():
        return "comma" if cells.str.contains(",").any() else "space"
    row_each = sample[roles["user"]].nunique() > 0.8 * len(sample)
    is_plural = bool(re.search(r"(?i)([^su]s|list)\W*$", roles["item"]))
    for word, mark in reshape.MARKS.items():
        if cells.str.contains(mark, regex=False).mean() < (0.1 if row_each else 0.3):
            continue
        parts, sources = reshape.parts_of(cells, mark)
        are_codes = parts.str.contains(r"\d").all()
        if (mark == " " and not are_codes) or len(parts) <= len(cells):
            continue
        counts = np.bincount(sources)[sources]
        places = np.where(counts == 1, -1, pd.Series(sources).groupby(sources).cumcount())
        moves = pd.Series(places).groupby(parts.to_numpy()).transform("nunique").to_numpy() > 1
        moving, varies = moves[counts > 1].mean(), len(np.unique(counts)) > 1
        recur = parts.duplicated().mean() > 0.2
        if is_plural and row_each and (recur or varies):
            return word
        if mark == "," and counts.max() == 2 and cells.str.fullmatch(NUMBER).all():
            continue  # a decimal comma
        if moving >= 0.5 and (row_each or (varies and is_plural)):
            return word
        could_be = row_each and ((varies and counts.max() > 2) or mark not in ", ")
        is_usual = recur or (varies and len(parts) > 1.5 * len(cells))
        if (could_be and is_usual) or moving >= 0.3:
            if reading.options.item_column:
                return word
            example = cells.iloc[sources[counts.argmax()]]
            question = f'Is "{example[:80]}" in {table.name} several items, or one (none)?'
            reading.doubt(question, "item_separator", word, NO_COLUMN)
            return None
    return None
