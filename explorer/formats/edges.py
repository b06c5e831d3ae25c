"""Interactions: an edge follows its net quantity and its latest rating."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from explorer.errors import InputError
from explorer.formats.doubts import check_edges
from explorer.formats.items import with_labels
from explorer.formats.names import named, role_of
from explorer.formats.reading import Reading
from explorer.formats.rows import lone_nodes, read_ids_by_role
from explorer.formats.strays import note_odd_ids
from explorer.formats.times import read_times
from explorer.formats.values import Floats, Mask, read_numbers
from explorer.graph.events import NO_TIME, Amounts, Events, Times
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices, counted, number

Rows = tuple[Indices, Indices, Times | None]  # each row's user, item and time


def read_edges(reading: Reading) -> Graph:
    users, items = read_ids_by_role(reading)
    lone, kept, fewest = lone_nodes(reading, users, items), reading.kept, reading.options.min_degree
    timing = read_times(reading)
    quantities = _net_quantities(reading, (users.codes, items.codes, timing.times))
    ratings = _ratings(reading, (users.codes, items.codes, timing.times))
    if fewest > 1 and kept.any():
        outside = _outside_core(users.codes, items.codes, kept, fewest)
        reading.drop(outside, f"user or item has under {fewest} edges", asked=True)
    if not (kept.any() or (reading.table.exact and lone.all())):
        reasons = reading.finish(0).reasons or "all are empty"
        raise InputError(f"No edge is left: every row of {reading.name} was dropped ({reasons}).")
    times = None if timing.times is None else timing.times[kept]
    times = times if times is not None and (times != NO_TIME).any() else None
    events = Events(times, _unless_ticks(ratings, kept), _unless_ticks(quantities, kept))
    events = replace(events, dated=timing.dated and times is not None)
    del timing, ratings, quantities
    pa.default_memory_pool().release_unused()  # numpy cannot reuse what Arrow has freed
    with ThreadPoolExecutor(2) as threads:
        numbered = threads.map(lambda ids: _numbered(ids, kept, lone), (users, items))
    (user_ids, user_indices), (item_ids, item_indices) = numbered
    nodes = Graph(user_ids, item_ids, user_indices[:0], item_indices[:0])
    graph = nodes.with_edges(user_indices, item_indices, events)
    if not reading.table.exact:
        check_edges(reading, graph, users)
    note_odd_ids(reading, graph.user_ids, "user")
    note_odd_ids(reading, graph.item_ids, "item")
    reading.finish(graph.n_edges)
    return with_labels(graph, reading, items, (kept | lone) & (items.codes >= 0))


def _numbered(ids: pd.Categorical, kept: Mask, lone: Mask) -> tuple[pd.Index, Indices]:
    """The ids of kept and of lone rows in the graph's order, and the index of each kept row's."""
    used = np.zeros(len(ids.categories), bool)
    used[ids.codes[kept | (lone & (ids.codes >= 0))]] = True
    indices = np.zeros(len(used), np.int32)
    ordered, indices[used] = number(ids.categories[used])
    return ordered, indices[ids.codes[kept]]


def _amounts(reading: Reading, role: str) -> Floats | None:
    if role not in reading.roles:
        return None
    name, decimal = reading.roles[role], reading.options.decimal
    amounts = read_numbers(reading.table.rows[name], decimal, counts=role != "rating")
    if role != "returns" and (count := (np.isnan(amounts) & reading.kept).sum()):
        fate = "so 1 is assumed" if role == "quantity" else "and so no rating"
        if not reading.table.exact and (role == "quantity" or reading.options.min_rating is None):
            reading.notes.append(f'{counted(count, "row")} had no number in "{name}", {fate}.')
    return amounts


def _net_quantities(reading: Reading, rows: Rows) -> Floats | None:
    """Drop the returns, and take them off the same pair's latest purchases."""
    quantities, marks = _amounts(reading, "quantity"), _amounts(reading, "returns")
    if quantities is None and marks is None:
        return None
    net = np.ones(len(reading.kept)) if quantities is None else np.nan_to_num(quantities, nan=1)
    if marks is not None:
        marks = np.nan_to_num(marks)
        if role_of(reading.roles["returns"]) == "returns" and quantities is not None:
            net = np.where(net < 0, net, net - np.abs(marks))  # how many were sent back
        elif (marks < 0).any():  # a refund on a row of its own
            net = np.where(marks < 0, -np.abs(net), net)
        else:  # a tick on the purchase itself
            net = np.where(marks > 0, np.minimum(net, 0), net)
    at, pairs = _histories(reading.kept & (net < 0), reading.kept, rows)
    if marks is None and not named([reading.roles["quantity"]], "quantity", tiers=2):
        reading.drop(net == 0, "a count of 0")
    reading.drop(net <= 0, "a return (quantity 0 or less)")
    bought = pd.Series(np.maximum(net[at], 0))
    earlier = bought.groupby(pairs).cumsum() - bought
    left = pd.Series(net[at]).groupby(pairs).transform("sum") - earlier
    net[at] = np.minimum(bought, left.round(6))
    reading.drop(net <= 0, "bought, but returned")
    return None if quantities is None else np.where(np.isnan(quantities), np.nan, net)


def _ratings(reading: Reading, rows: Rows) -> Floats | None:
    """With a minimum rating, a pair is an edge only if its latest rating is high enough."""
    least, ratings = reading.options.min_rating, _amounts(reading, "rating")
    if ratings is None and least is not None and reading.kind == "data":  # a test may have none
        raise InputError(
            f"A minimum rating needs a rating column, and none was found in {reading.name}. "
            "Name it with --rating-column."
        )
    if ratings is not None and least is None and (ratings <= 0).any():
        reading.notes.append(
            f'Every row is an edge, even where "{reading.roles["rating"]}" is 0 or less. '
            "If those are dislikes, use --min-rating."
        )
    if ratings is None or least is None:
        return ratings
    reading.drop(np.isnan(ratings), "no rating", asked=True)
    low = ratings < least
    at, pairs = _histories(reading.kept & low, reading.kept, rows)
    history = pd.DataFrame({"low": low[at], "time": 0 if rows[2] is None else rows[2][at]})
    last = history.groupby(pairs).transform("last")
    reading.drop(low, f"rated below {least:g}", asked=True)
    reading.drop(at[last["low"]], f"later rated below {least:g}", asked=True)
    if ((history["time"] == last["time"]) & (history["low"] != last["low"])).any():
        reading.notes.append(
            f"Some pairs are rated both above and below {least:g}, with no time to tell which came "
            f"later. The last such row in {reading.name} decided."
        )
    return ratings


def _histories(marked: Mask, among: Mask, rows: Rows) -> tuple[Indices, Indices]:
    """The rows of each pair that has a marked row, oldest first, and a key for their pairs."""
    if not marked.any():
        return np.arange(0), np.arange(0)
    users, items, times = rows
    pairs = users.astype(np.int64) << 32 | items.astype(np.uint32)
    at = np.flatnonzero(among & pd.Index(pairs).isin(pairs[marked]))
    at = at if times is None else at[np.argsort(times[at], kind="stable")]
    return at, pairs[at]


def _unless_ticks(amounts: Floats | None, kept: Mask) -> Amounts | None:
    """The kept rows' amounts, unless all are 1 or missing and so say nothing."""
    if amounts is None:
        return None
    held = np.where(np.abs(amounts) < 1e30, amounts, np.nan).astype(np.float32)[kept]
    return None if ((held == 1) | np.isnan(held)).all() else held


def _outside_core(users: Indices, items: Indices, kept: Mask, fewest: int) -> Mask:
    """Rows outside the k-core. Removing a node lowers its neighbours' degrees, so it cascades."""
    items = items.astype(np.int32) + int(users.max()) + 1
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
