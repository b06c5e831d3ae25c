"""From a table's rows to the graph's edges, with a reason for every row that is left out."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from explorer.errors import InputError
from explorer.formats.detect.columns import choose_columns, ranked
from explorer.formats.detect.names import date_parts, role_of
from explorer.formats.detect.plausibility import check_graph, check_removals, check_returns
from explorer.formats.detect.shapes import fill_users_down, split_item_cells
from explorer.formats.detect.strays import drop_stand_ins, drop_strays, note_odd_ids
from explorer.formats.detect.times import DATE, Timing, read_times
from explorer.formats.detect.values import Floats, Mask, as_text, read_numbers
from explorer.formats.items import with_facts_from_rows
from explorer.formats.options import NO_COLUMN, ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.table import Table
from explorer.formats.writers import LONE_NODE
from explorer.graph.events import NO_TIME, Amounts, Events, Times
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices, number

RETURN = "a return (quantity 0 or less)"
RETURNED = "bought, but returned"
NO_EDGE = "a node with no edge (the node is kept)"


def read_edges(reading: Reading) -> Graph:
    choose_columns(reading)
    fill_users_down(reading)
    split_item_cells(reading)
    rows, options = reading.table.rows, reading.options
    with ThreadPoolExecutor(2) as threads:  # hashing the ids is the slowest step, and frees the GIL
        users, items = threads.map(reading.ids, ("user", "item"))
    no_user, no_item = users.codes < 0, items.codes < 0
    reading.skip_empty(no_user & no_item)
    drop_strays(reading, users, items)
    drop_stand_ins(reading, users, items)
    lone = np.zeros(len(rows), bool)
    if LONE_NODE in rows and options.min_degree == 0:
        lone = (rows[LONE_NODE] == "yes").to_numpy(bool) & (no_user != no_item)
    only_nodes = lone.any() and lone[reading.kept].all()
    reading.drop(lone, NO_EDGE, asked=True)
    reading.drop(no_user, "no user")
    reading.drop(no_item, "no item")
    reading.drop_by_rules()
    timing = times_of_rows(reading)
    times = np.zeros(len(rows), np.int8) if timing is None else timing.times
    quantities = _net_quantities(reading, users, items, times)
    ratings = _amounts(reading, "rating")
    # A test file need not have the ratings that its data was filtered by.
    if options.min_rating is not None and (ratings is not None or reading.kind == "data"):
        _drop_low_ratings(reading, ratings, users, items, times)
    elif ratings is not None and (ratings <= 0).any():
        reading.notes.append(
            f'Every row is an edge, even where "{reading.roles["rating"]}" is 0 or less. '
            "If those are dislikes, use --min-rating."
        )
    kept = reading.kept
    if options.min_degree > 1 and kept.any():
        outside = _outside_core(users.codes, items.codes, kept, options.min_degree)
        reading.drop(outside, f"user or item has under {options.min_degree} edges", asked=True)
    if not (kept.any() or only_nodes):
        if reasons := reading.finish(0).reasons:
            raise InputError(
                f"No edge is left: every row of {reading.name} was dropped ({reasons})."
            )
        raise InputError(f"{reading.name} has no rows of data.")
    events = Events(ratings=_telling(ratings, kept), quantities=_telling(quantities, kept))
    if timing is not None and ((times := times[kept]) != NO_TIME).any():
        events = Events(times, events.ratings, events.quantities, dated=timing.dated)
    del timing, ratings, quantities
    pa.default_memory_pool().release_unused()  # numpy cannot reuse what Arrow has freed
    with ThreadPoolExecutor(2) as threads:
        (user_ids, user_indices), (item_ids, item_indices) = threads.map(
            _numbered, (users, items), (kept, kept), (lone & no_item, lone & no_user)
        )
    nodes = Graph(user_ids, item_ids, user_indices[:0], item_indices[:0])
    graph = nodes.with_edges(user_indices, item_indices, events)
    if not reading.table.exact and graph.n_edges:
        check_removals(reading)
        check_returns(reading)
        check_graph(reading, graph, users)
    note_odd_ids(reading, graph.user_ids, "user")
    note_odd_ids(reading, graph.item_ids, "item")
    reading.finish(graph.n_edges)
    return with_facts_from_rows(graph, reading, items, kept | (lone & no_user))


def _numbered(ids: pd.Categorical, kept: Mask, lone: Mask) -> tuple[pd.Index, Indices]:
    """The ids of kept and of lone rows in the graph's order, and the index of each kept row's."""
    used = np.zeros(len(ids.categories), bool)
    used[ids.codes[kept | lone]] = True
    indices = np.zeros(len(used), np.int32)
    ordered, indices[used] = number(ids.categories[used])
    return ordered, indices[ids.codes[kept]]


def times_of_rows(reading: Reading) -> Timing | None:
    """Every row's time. Only the rows that are still kept are read, and asked about."""
    if "time" not in reading.roles or not (kept := reading.kept).any():
        return None
    column = _whole_time(reading.table, reading.roles["time"])
    column = column if kept.all() else column[kept]
    timing = read_times(column, reading.options.date_order)
    where = f'"{column.name}" of {reading.name}'
    if timing.unreadable.any():
        bad = as_text(column[timing.unreadable])
        question = (
            f'{len(bad):,} row(s) have no readable time in {where}, such as "{bad.iloc[0][:60]}" '
            f"on line {bad.index[0]:,}. Correct them, or leave the column out. Taken as they are, "
            "those rows have no time."
        )
        reading.doubt(question, "time_column", NO_COLUMN)
    if (blank := (timing.times == NO_TIME) & ~timing.unreadable).any() and not reading.table.exact:
        written = as_text(column[blank]).dropna()
        what = (
            f'a blank or a placeholder such as "{written.iloc[0]}"' if len(written) else "a blank"
        )
        reading.notes.append(f"{blank.sum():,} row(s) have {what} in {where}, and so no time.")
    if kept.all():
        return timing
    times = np.full(len(kept), NO_TIME)
    times[kept] = timing.times
    return Timing(times, np.zeros(len(kept), bool), timing.dated)


def _whole_time(table: Table, name: str) -> pd.Series:
    """Exports often keep the day, month and year, or the date and the clock, in several columns."""
    parts = date_parts(table.columns)
    if name in parts.values() and not table.sample[name].str.fullmatch(DATE).any():
        text = {part: as_text(table.rows[column]).str.zfill(2) for part, column in parts.items()}
        day, hour, minute = text.get("day", "01"), text.get("hour", "00"), text.get("minute", "00")
        date = text["year"] + "-" + text["month"] + "-" + day
        return (date + " " + hour + ":" + minute).rename(name)
    for other in ranked(table, "time"):
        clock = table.sample[other].dropna().str.fullmatch(r"\d\d?:\d\d[\d:. APMapm]*")
        if other != name and len(clock) and clock.all():
            dates = as_text(table.rows[name]).str.removesuffix(" 00:00:00")
            return (dates + " " + as_text(table.rows[other]).fillna("")).str.strip().rename(name)
    return table.rows[name]


def _amounts(reading: Reading, role: str) -> Floats | None:
    if role not in reading.roles:
        return None
    column = reading.table.rows[reading.roles[role]]
    try:
        return read_numbers(column, reading.options.decimal, counts=role != "rating")
    except ChoiceNeeded as asked:
        if role != "rating" or reading.options.min_rating is not None:
            raise
        reading.notes.append(f"The edges were given no rating. {asked}")
        return None


def _net_quantities(
    reading: Reading, users: pd.Categorical, items: pd.Categorical, times: Times
) -> Floats | None:
    """Drop the returns, and take them off the same pair's latest purchases."""
    quantities, marks = _amounts(reading, "quantity"), _amounts(reading, "returns")
    if quantities is None and marks is None:
        return None
    if quantities is not None and (count := (np.isnan(quantities) & reading.kept).sum()):
        name = reading.roles["quantity"]
        reading.notes.append(f'{count:,} row(s) have no number in "{name}", and count as 1.')
    net = np.ones(len(times)) if quantities is None else np.nan_to_num(quantities, nan=1)
    if marks is not None:
        marks = np.nan_to_num(marks)
        if role_of(reading.roles["returns"]) == "returns" and quantities is not None:
            net = np.where(net < 0, net, net - np.abs(marks))  # how many were sent back
        elif (marks < 0).any():  # a refund on a row of its own
            net = np.where(marks < 0, -np.abs(net), net)
        else:  # a tick on the purchase itself
            net = np.where(marks > 0, np.minimum(net, 0), net)
    at = _pairs_in_order(reading.kept & (net < 0), reading.kept, users, items, times)
    if ranked(reading.table, "quantity").get(reading.roles.get("quantity", ""), (0, 0))[0] == 2:
        reading.drop(net == 0, "a count of 0")
    reading.drop(net <= 0, RETURN)
    bought = pd.Series(np.maximum(net[at], 0))
    pair = [users.codes[at], items.codes[at]]
    earlier = bought.groupby(pair).cumsum() - bought
    left = pd.Series(net[at]).groupby(pair).transform("sum") - earlier
    net[at] = np.minimum(bought, left.round(6))
    reading.drop(net <= 0, RETURNED)
    return None if quantities is None else np.where(np.isnan(quantities), np.nan, net)


def _drop_low_ratings(
    reading: Reading,
    ratings: Floats | None,
    users: pd.Categorical,
    items: pd.Categorical,
    times: Times,
) -> None:
    """A pair is an edge only if its latest rating is high enough."""
    if ratings is None:
        raise InputError(
            f"A minimum rating needs a rating column, and none was found in {reading.name}. "
            "Name it with --rating-column."
        )
    least = reading.options.min_rating
    reading.drop(np.isnan(ratings), "no rating", asked=True)
    low = ratings < least
    at = _pairs_in_order(reading.kept & low, reading.kept, users, items, times)
    rows = pd.DataFrame({"low": low[at], "time": times[at]})
    last = rows.groupby([users.codes[at], items.codes[at]]).transform("last")
    reading.drop(low, f"rated below {least:g}", asked=True)
    reading.drop(at[last["low"]], f"later rated below {least:g}", asked=True)
    if ((rows["time"] == last["time"]) & (rows["low"] != last["low"])).any():
        reading.notes.append(
            f"Some pairs are rated both above and below {least:g}, with no time to tell which came "
            f"later. The last such row in {reading.name} decided."
        )


def _pairs_in_order(
    marked: Mask, among: Mask, users: pd.Categorical, items: pd.Categorical, times: Times
) -> Indices:
    """The rows of each pair that has a marked row, oldest first."""
    if not marked.any():
        return np.arange(0)
    pairs = pd.Series(users.codes.astype(np.int64) << 32 | items.codes.astype(np.uint32))
    at = np.flatnonzero(among & pairs.isin(pairs[marked]).to_numpy())
    return at[np.argsort(times[at], kind="stable")]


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
