"""From a table's rows to the graph's edges, with a reason for every row that is left out."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from explorer.errors import InputError
from explorer.formats.account import Account, Sieve
from explorer.formats.detect.columns import Roles, candidates, require_column
from explorer.formats.detect.doubts import doubts_about
from explorer.formats.detect.names import date_parts, role_of
from explorer.formats.detect.plausibility import Reading, check_plausible
from explorer.formats.detect.strays import stray_rows
from explorer.formats.detect.times import DATE, NO_TIME, read_times
from explorer.formats.detect.values import (
    Floats,
    Mask,
    as_text,
    has_value,
    read_labels,
    read_numbers,
)
from explorer.formats.items import facts_from_rows
from explorer.formats.options import NO_COLUMN, RULES, ChoiceNeeded, DataOptions
from explorer.formats.table import Table
from explorer.formats.writers import LONE_NODE
from explorer.graph.events import SECOND, Amounts, Events, Times
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices, number, some_of

RETURN = "a return (quantity 0 or less)"
_AMOUNTS = ("rating", "quantity")
NO_EDGE = "a node with no edge (the node is kept)"


def build_graph(
    table: Table, roles: Roles, options: DataOptions, notes: list[str]
) -> tuple[Graph, Account]:
    """A guessed time column that holds no times is taken out of `roles`."""
    rows = table.rows
    with ThreadPoolExecutor(2) as threads:  # hashing the ids is the slowest step, and frees the GIL
        ids = (rows[roles["user"]], rows[roles["item"]])
        users, items = threads.map(partial(read_labels, from_text=table.is_delimited), ids)
    no_user, no_item = users.codes < 0, items.codes < 0
    sieve = Sieve(table, no_user & no_item)
    empty = ~sieve.kept
    if not table.exact and NO_COLUMN not in options.drop:
        for reason, strays in stray_rows(table, users, items, empty):
            sieve.drop(strays, reason)
    for reason, positions in table.faults.items():
        sieve.drop(positions, reason)
    sieve.drop(_repeated_headers(table, roles, users, items), "the header again")
    lone = np.zeros(len(rows), bool)
    if LONE_NODE in rows and options.min_degree == 0:
        lone = (rows[LONE_NODE] == "yes").to_numpy(bool) & (no_user != no_item)
    sieve.drop(lone, NO_EDGE)
    sieve.drop(no_user, "no user")
    sieve.drop(no_item, "no item")
    _drop_by_rules(sieve, options, notes)
    amounts = _drop_by_numbers(sieve, roles, options, notes)
    if options.min_degree > 1 and sieve.kept.any():
        sparse_rows = _outside_core(users.codes, items.codes, sieve.kept, options.min_degree)
        sieve.drop(sparse_rows, f"user or item has under {options.min_degree} edges")
    kept = sieve.kept
    if not (kept.any() or (lone.any() and (lone | empty).all())):
        raise _nothing_left(table, sieve.account(0))
    times, dated = _times(table, roles, kept, options, notes)
    ratings, quantities = (_telling(amounts.pop(role, None), kept) for role in _AMOUNTS)
    pa.default_memory_pool().release_unused()  # numpy cannot reuse what Arrow has freed
    with ThreadPoolExecutor(2) as threads:
        (user_ids, user_indices), (item_ids, item_indices) = threads.map(
            _numbered, (users, items), (kept, kept), (lone & no_item, lone & no_user)
        )
    nodes = Graph(user_ids, item_ids, user_indices[:0], item_indices[:0])
    graph = nodes.with_edges(
        user_indices, item_indices, Events(times, ratings, quantities, dated=dated)
    )
    check_plausible(Reading(table, roles, options, graph, kept, users), notes)
    facts = facts_from_rows(table, roles, items, kept | (lone & no_user))
    notes += [*doubts_about(graph.user_ids, "user"), *doubts_about(graph.item_ids, "item")]
    graph = graph if facts is None else graph.with_item_table(facts)
    return graph, sieve.account(graph.n_edges)


def _numbered(ids: pd.Categorical, kept: Mask, lone: Mask) -> tuple[pd.Index, Indices]:
    """The ids of kept and of lone rows in the graph's order, and the index of each kept row's."""
    used = np.zeros(len(ids.categories), bool)
    used[ids.codes[kept | lone]] = True
    indices = np.zeros(len(used), np.int32)
    ordered, indices[used] = number(ids.categories[used])
    return ordered, indices[ids.codes[kept]]


def _repeated_headers(
    table: Table, roles: Roles, users: pd.Categorical, items: pd.Categorical
) -> Indices:
    """Joined files leave their headers among the rows. One in another order is refused."""
    names = {name.lower() for name in table.columns}
    names |= {role + ending for role in ("user", "item") for ending in ("", "id", "_id", " id")}
    found = np.arange(0)
    if len(as_names := items.categories[items.categories.str.lower().isin(names)]):
        found = np.flatnonzero(items.isin(as_names))
        found = found[pd.Series(users[found]).astype("str").str.lower().isin(names)]
    if not len(found):
        return found
    rows = pd.DataFrame({name: as_text(column) for name, column in table.rows.iloc[found].items()})
    in_place = pd.DataFrame(
        {
            role: rows[name].fillna(name).map(partial(_is_name_for, name, role))
            for role, name in roles.items()
        },
        dtype=bool,
    )
    for line, cells in rows[~in_place.all(axis="columns")].drop_duplicates().iterrows():
        written = cells.dropna()
        if written.is_unique and written.str.lower().isin(names).all():
            raise InputError(
                f"Line {line:,} of {table.name} is a second header, with the columns in another "
                f'order ("{", ".join(written)}"). Give every part of the file the same order.'
            )
    return found[(in_place["user"] & in_place["item"]).to_numpy()]


def _is_name_for(column: str, role: str, cell: str) -> bool:
    return cell.lower() == column.lower() or role_of(cell) == (role_of(column) or role)


def _drop_by_rules(sieve: Sieve, options: DataOptions, notes: list[str]) -> None:
    table = sieve.table
    for option in RULES:
        for wanted, values in options.rules(option):
            name = require_column(table, wanted)
            found = has_value(table.rows[name], values)
            shown = " or ".join(f'"{value}"' for value in values)
            if option == "keep":
                sieve.drop(~found, f"{name} is not {shown}")
            else:
                sieve.drop(found, f"{name} is {shown}")
            if not found.any():
                seen = some_of(table.sample[name].dropna().unique(), 8)
                notes.append(f"No row has {shown} in {name}, whose values include {seen}.")


def _drop_by_numbers(
    sieve: Sieve, roles: Roles, options: DataOptions, notes: list[str]
) -> dict[str, Floats]:
    """Returns every row's rating and quantity, by role, where they can be read."""
    table, amounts = sieve.table, {}
    for role in (role for role in _AMOUNTS if role in roles):
        try:
            column = table.rows[roles[role]]
            amounts[role] = read_numbers(column, options.decimal, counts=role == "quantity")
        except ChoiceNeeded as doubt:
            if role == "rating" and options.min_rating is not None:
                raise
            notes.append(f"The edges were given no {role}. {doubt}")
    if "quantity" in roles:
        column = table.rows[roles["quantity"]]
        # The sign is the same under either decimal mark.
        signs = amounts["quantity"] if "quantity" in amounts else read_numbers(column, "point")
        if np.isnan(signs).any():
            signs = np.fmax(read_numbers(column, "point"), read_numbers(column, "comma"))
        sieve.drop(signs <= 0, RETURN)
        if count := np.count_nonzero(np.isnan(signs) & sieve.kept):
            notes.append(f'{count:,} row(s) have no number in "{column.name}", and were kept.')
    if options.min_rating is not None:
        if "rating" not in roles:
            raise InputError(
                f"A minimum rating needs a rating column, and none was found in {table.name}. "
                "Name it with --rating-column."
            )
        sieve.drop(np.isnan(amounts["rating"]), "no rating")
        sieve.drop(amounts["rating"] < options.min_rating, f"rated below {options.min_rating:g}")
    elif "rating" in amounts and (amounts["rating"] <= 0).any():
        notes.append(
            f'Every row is an edge, even where "{roles["rating"]}" is 0 or less. '
            "If those are dislikes, use --min-rating."
        )
    return amounts


def _telling(amounts: Floats | None, kept: Mask) -> Amounts | None:
    """The kept rows' amounts, unless all are 1 or missing, as in a matrix of ticks."""
    if amounts is None:
        return None
    held = np.where(np.abs(amounts) < 1e30, amounts, np.nan).astype(np.float32)[kept]
    return None if ((held == 1) | np.isnan(held)).all() else held


def _outside_core(users: Indices, items: Indices, kept: Mask, fewest: int) -> Mask:
    """Rows outside the k-core. Removing a node lowers its neighbours' degrees, so it cascades."""
    first_item = int(users.max()) + 1
    items = items.astype(np.int32) + first_item
    size = int(items.max()) + 1
    links = sparse.csr_array((np.ones(kept.sum(), bool), (users[kept], items[kept])), (size, size))
    links = links + links.T
    degrees = np.diff(links.indptr)
    removed = degrees < fewest
    wave = np.flatnonzero(removed)
    while len(wave):
        neighbours, losses = np.unique(links[wave].indices, return_counts=True)
        degrees[neighbours] -= losses
        wave = neighbours[(degrees[neighbours] < fewest) & ~removed[neighbours]]
        removed[wave] = True
    return removed[users] | removed[items]


def _times(
    table: Table, roles: Roles, kept: Mask, options: DataOptions, notes: list[str]
) -> tuple[Times | None, bool]:
    if "time" not in roles or not kept.any():
        return None, False
    column = _whole_time(table, roles["time"])
    column = column if kept.all() else column[kept]
    times, dated = read_times(column, options.date_order, notes)
    unknown = times == NO_TIME
    if not unknown.any():
        return times, dated
    written = as_text(column[unknown]).dropna()
    found = f'{unknown.sum():,} row(s) have no readable time in "{column.name}"'
    found += f', such as "{written.iloc[0]}" on line {written.index[0]:,}.' if len(written) else "."
    if unknown.mean() <= 0.5 or (options.time_column and not unknown.all()):
        notes.append(f"{found} They count as the oldest.")
        return np.where(unknown, times[~unknown].min() - (SECOND if dated else 1), times), dated
    if options.time_column:
        raise InputError(found)
    notes.append(f"{found} The column was not used.")
    del roles["time"]
    return None, False


def _whole_time(table: Table, name: str) -> pd.Series:
    """Exports often keep the day, month and year, or the date and the clock, in several columns."""
    parts = date_parts(table.columns)
    if name in parts.values() and not table.sample[name].str.fullmatch(DATE).any():
        text = {part: as_text(table.rows[column]).str.zfill(2) for part, column in parts.items()}
        day, hour, minute = text.get("day", "01"), text.get("hour", "00"), text.get("minute", "00")
        date = text["year"] + "-" + text["month"] + "-" + day
        return (date + " " + hour + ":" + minute).rename(name)
    for _, other in candidates(table, "time"):
        clock = table.sample[other].dropna().str.fullmatch(r"\d\d?:\d\d[\d:. APMapm]*")
        if other != name and len(clock) and clock.all():
            dates = as_text(table.rows[name]).str.removesuffix(" 00:00:00")
            return (dates + " " + as_text(table.rows[other]).fillna("")).str.strip().rename(name)
    return table.rows[name]


def _nothing_left(table: Table, account: Account) -> InputError:
    if account.rows_read == 0:
        return InputError(f"{table.name} has no rows of data.")
    reasons = account.reasons
    return InputError(f"No edge is left, as every row of {table.name} was dropped ({reasons}).")
