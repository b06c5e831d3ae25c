"""Friendships and tags, from their own files or from a column of the item table."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats import matrix, reshape
from explorer.formats.detect import shapes
from explorer.formats.detect.columns import free_columns, holds_times, take_by_name, take_given
from explorer.formats.detect.names import FRIEND, TAG, role_of
from explorer.formats.detect.plausibility import check_removals, unused_columns
from explorer.formats.detect.strays import drop_strays
from explorer.formats.detect.values import BLANK, NUMBER, as_text, mostly, read_numbers
from explorer.formats.edges import read_edges, times_of_rows
from explorer.formats.items import ids_as_in, no_match, share_known
from explorer.formats.options import ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.writers import FRIEND_ROWS, LINK_TIME, TAG_PREFIX
from explorer.graph.graph import Graph
from explorer.graph.ids import find

_END = rf"{FRIEND}|user|member|person|^(from|to|source|target|src|dst|node|id|name|[ab])[ _]?\d?$"
_STRENGTH = r"(?i)(trust|weight|value|sign|strength|rating|score|relevance)([ _]?value)?"
_TICK = r"(?i)[01]([.,]0+)?|true|false|yes|no|[xyn✓]|wahr|falsch"
_NO_TAG = "(no genres listed)"  # MovieLens's mark for none


def read_friends(reading: Reading, graph: Graph) -> Graph:
    """A follow counts as a friendship, whichever way it points."""
    table, users = reading.table, graph.user_ids
    if (find(users, table.columns) >= 0).mean() > 0.5 and matrix.is_matrix(table, reading.options):
        reading.table = matrix.from_matrix(table, reading.options)
    _choose_friends(reading, users)
    shapes.split_known_cells(reading, "friend", users)
    pairs = _pairs(reading, ("user", "friend"), users, users)
    reading.drop(pairs["user"] == pairs["friend"], "a user linked to themselves")
    _check_friends(reading, graph, pairs[reading.kept])
    linked = graph.with_links(friends=_kept_with_times(reading, graph, pairs))
    _finish(reading, len(linked.links.friends), "friendships", linked.n_users - graph.n_users)
    return linked


def read_tags(reading: Reading, graph: Graph) -> Graph:
    if not reading.table.has_own_columns:  # each line has an item, and then its tags
        rows = reading.table.rows.rename(columns={"user": "item", "item": "tag"})
        reading.table = reading.table.reshaped(rows)
    _choose_tags(reading, graph.item_ids)
    tags = reading.table.labels(reading.roles["tag"]).categories.to_series()
    shapes.split_cells(reading, "tag", _mark_between_tags(tags, reading.roles["tag"]))
    pairs = _pairs(reading, ("item", "tag"), graph.item_ids, None)
    reading.drop(pairs["tag"] == _NO_TAG, "no tag")
    _check_tags(reading, graph, pairs[reading.kept])
    pairs = _kept_with_times(reading, graph, pairs)
    linked = graph.with_links(tags=pairs, tag_kind=_kind(reading.roles["tag"]))
    _finish(reading, len(linked.links.tagged), "tag links", linked.n_items - graph.n_items)
    return linked


def read_with_saved_links(reading: Reading) -> Graph:
    """Read the edges, and any links that `graph_table` put among them."""
    table = reading.table
    names = [
        n for n in table.columns if table.exact and (n == FRIEND_ROWS or n.startswith(TAG_PREFIX))
    ]
    if not names:
        return read_edges(reading)
    wanted = [name for name in ("user", "item", LINK_TIME, *names) if name in table.columns]
    text = pd.DataFrame({name: pd.Series(table.labels(name)).astype("str") for name in wanted})
    rest = table.rows[text[names].isna().all(axis="columns").to_numpy()]
    rest = rest.drop(columns=[*names, LINK_TIME], errors="ignore")
    step = f"{len(text) - len(rest):,} further rows are friendships and tags."
    reading.table = replace(table, rows=rest, steps=(*table.steps, step))
    graph = read_edges(reading)
    if LINK_TIME in text:
        if graph.dated:
            text["time"] = pd.to_datetime(text[LINK_TIME], format="ISO8601", errors="coerce")
        else:
            text["time"] = pd.to_numeric(text[LINK_TIME], errors="coerce").convert_dtypes()
    for name in names:
        ends = ["user" if name == FRIEND_ROWS else "item", name]
        pairs = text.filter([*ends, "time"]).dropna(subset=ends)
        if name == FRIEND_ROWS:
            graph = graph.with_links(friends=pairs, grow=False)
        else:
            graph = graph.with_links(tags=pairs, tag_kind=name.removeprefix(TAG_PREFIX), grow=False)
    return graph


def _choose_friends(reading: Reading, users: pd.Index) -> None:
    table, roles = reading.table, reading.roles
    open_roles = _take_given_and_time(reading, "a user and a friend")
    free = free_columns(reading) if len(free_columns(reading)) + len(roles) > 1 else table.columns
    named = [name for name in free if re.search(_END, name) or role_of(name) == "user"]
    named = [name for name in named if not re.fullmatch(_STRENGTH, name)]
    keys = [name for name in named if name.lower() != "id"]  # a database's own, for each row
    ends = [role for role in ("user", "friend") if role in open_roles]
    likely = next(each for each in (keys, named, free, table.columns) if len(each) >= len(ends))
    matching = [name for name in likely if share_known(users, as_text(table.rows[name]))]
    if not matching and len(ends) == 2:
        raise no_match(reading, likely[0], users, "user")
    columns = matching if len(matching) >= len(ends) else likely
    roles |= dict(zip(ends, columns, strict=False))
    if "friend" in ends:  # unnamed numbers beside two users are weights, and match ids by chance
        further = [n for n in columns[len(ends) :] if not mostly(table.sample[n], NUMBER)]
        _take_further(reading, "friend", [] if table.named else further)


def _choose_tags(reading: Reading, items: pd.Index) -> None:
    table, roles = reading.table, reading.roles
    _take_given_and_time(reading, "an item and a tag")
    if "item" not in roles:
        free = free_columns(reading)
        free = free if len(free) + len(roles) > 1 else table.columns
        names = [name for name in free if role_of(name) not in ("user", "category")] or free
        # Names come before values, as a user's or a tag's number can match by chance.
        names.sort(key=lambda name: (role_of(name) != "item", bool(re.search(TAG, name))))
        matched = {name: share_known(items, as_text(table.rows[name])) for name in names[:20]}
        if not max(matched.values()):
            raise no_match(reading, names[0], items, "item")
        roles["item"] = next(n for n in matched if matched[n] >= max(matched.values()) / 2)
    if "tag" in roles:
        return
    free = free_columns(reading) or [name for name in table.columns if name != roles["item"]]
    ticks = [n for n in free if table.sample[n].dropna().str.fullmatch(_TICK).all()]
    called = [name for name in free if re.search(TAG, name) or role_of(name) == "category"]
    is_grid = len(ticks) > 1 and {*called} <= {*ticks} and reading.options.format != "table"
    if table.named and is_grid and table.sample[ticks].notna().any(axis=None):
        _ticks_as_rows(reading, ticks)
        return
    words = [name for name in free if role_of(name) not in ("user", "title", "rating")]
    roles["tag"], *others = called or words or free
    _take_further(reading, "tag", [n for n in others if not mostly(table.sample[n], NUMBER)])


def _take_given_and_time(reading: Reading, wanted: str) -> list[str]:
    table, open_roles = reading.table, take_given(reading)
    if len(table.columns) < 2:
        raise InputError(f"{table.name} needs two columns: {wanted}.")
    if "time" in open_roles and len(table.columns) > 2:
        take_by_name(reading, "time")
        # Unfamiliar names may be an item's own dates, such as its release, and not the link's.
        for name in table.columns[2:]:
            is_likely = not table.named or re.search("(?i)since|seit|added|created", name)
            if is_likely and name in free_columns(reading) and holds_times(table.sample[name]):
                reading.roles.setdefault("time", name)
    return open_roles


def _take_further(reading: Reading, role: str, rivals: list[str]) -> None:
    """Columns such as "tag1" and "tag2" become rows. Other rivals are asked about, or noted."""
    table, chosen = reading.table, reading.roles[role]
    stems = {name: re.sub(r"[\W_]*\(?\d+\)?$", "", name) for name in table.columns}
    series = [n for n in (chosen, *free_columns(reading)) if stems[n] == stems[chosen]]
    is_end = stems[chosen] == stems[reading.roles.get("user", chosen)] and role == "friend"
    if reading.options.format == "table":
        return
    if table.named and len(series) > 1 and not is_end:
        reading.table = reshape.stack_columns(table, [{chosen: name} for name in series])
    elif rivals and not table.named:
        question = (
            f"The rows of {table.name} go on past the first {role}. Are those further {role}s "
            "(adjacency), or other details (table)?"
        )
        raise ChoiceNeeded(question, "format", ("adjacency", "table"))
    elif rivals:
        reading.notes.append(
            f'"{chosen}" was taken as the {role}, though "{rivals[0]}" could be too.'
        )


def _ticks_as_rows(reading: Reading, ticks: list[str]) -> None:
    table = reading.table
    marks = {name: read_numbers(table.rows[name], "point") > 0 for name in ticks}
    tags = {name: pd.Series(name, table.rows.index).where(marks[name]) for name in ticks}
    rows = table.rows[list(reading.roles.values())].assign(**tags)
    stacked = reshape.stack_columns(table.reshaped(rows), [{"tag": name} for name in ticks])
    reading.table, reading.roles["tag"] = stacked, "tag"


def _mark_between_tags(cells: pd.Series, column: str) -> str | None:
    """A few commas among free-form tags are part of them, as they are in "Austen, Jane"."""
    if cells.str.contains("|", regex=False).any():
        return "pipe"
    if cells.str.fullmatch(r"(#\S+ *)+").all() and cells.str.contains(" ").any():
        return "space"
    for word in ("semicolon", "comma") if not re.search("(?i)author|brand", column) else ():
        if cells.str.contains(reshape.MARKS[word], regex=False).mean() >= 0.1:
            return word
    return "comma" if reshape.are_bracketed(cells) else None


def _pairs(
    reading: Reading, roles: tuple[str, str], ours: pd.Index, theirs: pd.Index | None
) -> pd.DataFrame:
    """Both ends of every row, after dropping the rows that are no links. Tags have no ids yet."""
    one, other = map(reading.ids, roles)
    second = pd.Series(other).astype("str") if theirs is None else ids_as_in(theirs, other)
    pairs = pd.DataFrame({roles[0]: ids_as_in(ours, one), roles[1]: second})
    reading.skip_empty((one.codes < 0) & (other.codes < 0))
    drop_strays(reading, one, other)
    reading.drop(one.codes < 0, f"no {roles[0]}")
    is_gap = second.isna() | (
        second.str.fullmatch(BLANK) & ~second.isin(ours) & (theirs is not None)
    )
    reading.drop(is_gap, "no tag" if theirs is None else "no user")
    reading.drop_by_rules()
    table, unused = reading.table, unused_columns(reading)
    # Signed networks list distrust beside trust.
    for name in [n for n in unused if re.fullmatch(_STRENGTH, n)] if table.named else unused[:1]:
        reading.drop(read_numbers(table.rows[name], "point") <= 0, "a weight of 0 or less")
    if fewest := reading.options.min_degree:  # links must not bring back the nodes that it took out
        inside = pairs[roles[0]].isin(ours) & (True if theirs is None else second.isin(theirs))
        reading.drop(~inside, f"{roles[0]} has under {fewest} edges", asked=True)
    return pairs


def _check_friends(reading: Reading, graph: Graph, pairs: pd.DataFrame) -> None:
    name, friends = reading.roles["friend"], pairs["friend"].drop_duplicates()
    strangers = (~friends.isin(graph.user_ids)).sum()
    # Beside "user_id", a column of other users would have a name that says so.
    is_item = role_of(name) == "item" or (
        role_of(reading.roles["user"]) == "user" and friends.str.isdecimal().all()
    )
    is_item = is_item and role_of(name) != "user" and not re.search(_END, name)
    is_edge = _are_edges(graph, pairs["user"], pairs["friend"])
    is_odd = (is_item and reading.table.has_own_columns) or strangers > max(3, 0.6 * len(friends))
    if is_edge or (is_odd and not reading.options.friend_column):
        reading.doubt(
            f'{reading.name} looks like interactions or other data, not like friendships: "{name}" '
            f"{'holds the items of these users' if is_edge else 'may not hold users'}, and "
            f"would add {strangers:,} users to the graph's {graph.n_users:,}."
        )
    check_removals(reading)


def _check_tags(reading: Reading, graph: Graph, pairs: pd.DataFrame) -> None:
    name, table = reading.roles["tag"], reading.table
    is_odd = role_of(name) in ("user", "rating", "quantity", "title") and not re.search(TAG, name)
    is_odd = is_odd and table.has_own_columns
    ends = pairs["item"], pairs["tag"]
    is_edge = _are_edges(graph, *ends) or _are_edges(graph, *ends[::-1])
    if not reading.options.tag_column and (is_odd or is_edge):
        question = f'"{name}" in {table.name} does not look like tags. Which column holds them?'
        reading.doubt(question, "tag_column", name, *free_columns(reading))
    for weight in (n for n in unused_columns(reading) if re.fullmatch(_STRENGTH, n)):
        if (read_numbers(table.sample[weight], "point") < 0.2).mean() > 0.1 and reading.kept.all():
            reading.doubt(
                f'Many rows of {table.name} have a low "{weight}", but would be full tags.'
            )
    items = pairs["item"].drop_duplicates()
    if (strangers := (~items.isin(graph.item_ids)).sum()) > max(3, graph.n_items):
        reading.doubt(
            f"{table.name} would add {strangers:,} items to the graph's {graph.n_items:,}, so it "
            "may belong to other data."
        )
    check_removals(reading)


def _are_edges(graph: Graph, users: pd.Series, items: pd.Series) -> bool:
    """Whether nearly all of these pairs are edges, as when the interactions are given twice."""
    some = slice(None, None, len(users) // 1000 + 1)
    at = graph.user_ids.get_indexer(users.iloc[some]), graph.item_ids.get_indexer(items.iloc[some])
    known = (at[0] >= 0) & (at[1] >= 0)
    return known.sum() > 2 and graph.matrix[at[0][known], at[1][known]].sum() > 0.9 * len(known)


def _kept_with_times(reading: Reading, graph: Graph, pairs: pd.DataFrame) -> pd.DataFrame:
    timing = times_of_rows(reading) if graph.times is not None else None
    if timing is not None and timing.dated == graph.dated:
        pairs = pairs.assign(time=timing.times)
    elif name := reading.roles.pop("time", None):
        reading.notes.append(
            f'"{name}" in {reading.name} was not used, as the edges have no such times.'
        )
    return pairs[reading.kept]


def _finish(reading: Reading, count: int, unit: str, new_nodes: int) -> None:
    reading.finish(count, unit)
    if new_nodes:
        node = "user" if reading.kind == "user_links" else "item"
        reading.notes.append(f"{new_nodes:,} {node}(s) of {reading.name} have links but no edge.")


def tag_sources(graph: Graph) -> list[str]:
    """The columns of the item table whose values can become tags."""
    table = pd.DataFrame() if graph.item_table is None else graph.item_table
    words = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    return [
        name for name in words if name != "title" and (name != "tags" or "category" not in words)
    ]


def tags_from_table(graph: Graph, column: str, category_column: str | None) -> Graph:
    """Add a column's values to the graph's tags. `category_column` is the file's name for it."""
    names = {name.lower(): name for name in tag_sources(graph)}
    if category_column and "category" in names:
        names.setdefault(category_column.lower(), "category")
    if graph.item_table is None or (name := names.get(column.strip().lower())) is None:
        has = f"Choose from {', '.join(tag_sources(graph))}." if names else "Add one with --items."
        raise InputError(f'No item table has a column of words called "{column}". {has}')
    # Of several genres, `category` keeps the first and `tags` all.
    values = graph.item_table["tags" if name == "category" and "tags" in graph.item_table else name]
    word = _mark_between_tags(as_text(values).dropna().drop_duplicates(), column)
    tags, items = reshape.parts_of(as_text(values), reshape.MARKS[word or "pipe"])
    pairs = pd.DataFrame({"item": graph.item_ids[items], "tag": np.asarray(tags)})
    kind = "tag" if graph.links.n_tags else _kind((name == "category" and category_column) or name)
    return graph.with_more_tags(pairs[pairs["tag"] != _NO_TAG], kind)


def _kind(column: str) -> str:
    """A column's name as the word for one of its tags, if it is a word that reads well."""
    found = re.search(TAG, column)
    return found[0].lower().replace("categor", "category") if found else "tag"
