"""Friendships and tags: from their own files, a downloaded graph, or a column of the item table."""

import re

import pandas as pd

from explorer.errors import InputError
from explorer.formats.cells import MARKS, mark_between_tags, parts_of
from explorer.formats.doubts import check_removals, unused_columns
from explorer.formats.edges import read_edges
from explorer.formats.names import TAG, rank, role_of
from explorer.formats.reading import Reading
from explorer.formats.roles import free_columns
from explorer.formats.rows import read_ids_by_role
from explorer.formats.times import read_times
from explorer.formats.values import BLANK, as_text, read_numbers
from explorer.formats.writers import FRIEND_ROWS, LINK_TIME, TAG_PREFIX
from explorer.graph.graph import Graph
from explorer.graph.ids import are_in, counted

_STRENGTH = r"(?i)(trust|weight|value|sign|strength|rating|score|relevance)([ _]?value)?"
_NO_TAG = "(no genres listed)"  # MovieLens's mark for none


def read_links(reading: Reading, graph: Graph) -> Graph:
    """Add friendships or tags. A follow counts as a friendship, whichever way it points."""
    (one, other), columns = reading.declared.ids, read_ids_by_role(reading)
    first, second = (pd.Series(ids).astype("str") for ids in columns)
    table, known, unused = reading.table, reading.known, unused_columns(reading)
    if other == "friend":
        reading.drop(second.str.fullmatch(BLANK) & ~are_in(second, known), "no friend")
        reading.drop(first == second, "a user linked to themselves")
    reading.drop(second == _NO_TAG, "no tag")
    for name in [n for n in unused if re.fullmatch(_STRENGTH, n)] if table.named else unused[:1]:
        weights = read_numbers(table.rows[name], "point")
        reading.drop(weights <= 0, "a weight of 0 or less")  # signed networks list distrust too
        if other == "tag" and table.named and (weights[reading.kept] < 0.2).mean() > 0.1:
            reading.doubt(f'Many rows of {table.name} have a low "{name}", but would be full tags.')
    if fewest := reading.options.min_degree:  # links must not bring back the nodes that it took out
        inside = are_in(first, known) & (are_in(second, known) | (other == "tag"))
        reading.drop(~inside, f"{one} has under {fewest} edges", asked=True)
    check = _check_friends if other == "friend" else _check_tags
    check(reading, graph, first[reading.kept], second[reading.kept])
    check_removals(reading)
    pairs = pd.DataFrame({one: first, other: second})
    if graph.times is not None and (timing := read_times(reading)).dated == graph.dated:
        pairs = pairs if timing.times is None else pairs.assign(time=timing.times)
    elif name := reading.roles.pop("time", ""):
        reading.notes.append(f'"{name}" in {table.name} was not used: no edge has such a time.')
    if other == "friend":
        linked = graph.with_links(friends=pairs[reading.kept])
        reading.finish(len(linked.links.friends))
    else:
        linked = graph.with_links(tags=pairs[reading.kept], tag_kind=_kind(reading.roles["tag"]))
        reading.finish(len(linked.links.tagged))
    if added := linked.n_users + linked.n_items - graph.n_users - graph.n_items:
        reading.notes.append(f"{counted(added, one)} of {table.name} had links but no edge.")
    return linked


def _check_friends(reading: Reading, graph: Graph, users: pd.Series, friends: pd.Series) -> None:
    name, strangers = reading.roles["friend"], friends[~are_in(friends, graph.user_ids)].nunique()
    # Beside "user_id", a column of other users would have a name that says so.
    is_bare = role_of(reading.roles["user"]) == "user" and friends.str.isdecimal().all()
    is_item = (role_of(name) == "item" or is_bare) and not role_of(name, ("user", "friend"))
    is_odd = is_item or strangers > max(3 if rank(name, "friend") else 2, 0.6 * friends.nunique())
    is_edge = _are_edges(graph, users, friends)
    if is_edge or (is_odd and not reading.options.friend_column):
        reading.doubt(
            f'{reading.name} looks like interactions or other data, not like friendships: "{name}" '
            f"{'holds the items of these users' if is_edge else 'may not hold users'}, and "
            f"would add {strangers:,} users to the graph's {graph.n_users:,}."
        )


def _check_tags(reading: Reading, graph: Graph, items: pd.Series, tags: pd.Series) -> None:
    name = reading.roles["tag"]
    is_odd = role_of(name) in ("user", "rating", "quantity", "title") and not rank(name, "tag")
    is_odd = is_odd or tags.str.fullmatch("(?i)[01]|true|false").all()
    is_edge = _are_edges(graph, items, tags) or _are_edges(graph, tags, items)
    if (is_odd or is_edge) and not reading.options.tag_column:
        question = f'"{name}" in {reading.name} does not look like tags. Which column holds them?'
        reading.doubt(question, "tag_column", name, *free_columns(reading))
    if (strangers := items[~are_in(items, graph.item_ids)].nunique()) > max(3, graph.n_items):
        reading.doubt(
            f"{reading.name} would add {strangers:,} items to the graph's {graph.n_items:,}, so it "
            "may belong to other data."
        )


def _are_edges(graph: Graph, users: pd.Series, items: pd.Series) -> bool:
    """Whether nearly all of these pairs are edges, as when the interactions are given twice."""
    some = slice(None, None, len(users) // 1000 + 1)
    at = graph.user_ids.get_indexer(users.iloc[some]), graph.item_ids.get_indexer(items.iloc[some])
    known = (at[0] >= 0) & (at[1] >= 0)
    return known.sum() > 2 and graph.matrix[at[0][known], at[1][known]].sum() > 0.9 * len(known)


def read_with_saved_links(reading: Reading) -> Graph:
    """Read the edges, and any links that `graph_table` put among them."""
    table = reading.table
    names = [name for name in table.columns if name.startswith((FRIEND_ROWS, TAG_PREFIX))]
    if not (names and table.exact):
        return read_edges(reading)
    text = table.text(name for name in ("user", "item", LINK_TIME, *names) if name in table.rows)
    rest = table.rows[text[names].isna().all(axis="columns").to_numpy()]
    step = f"{len(text) - len(rest):,} further rows are friendships and tags."
    reading.table = table.reshaped(rest.drop(columns=[*names, LINK_TIME], errors="ignore"), step)
    graph = read_edges(reading)
    if LINK_TIME in text and graph.dated:
        text["time"] = pd.to_datetime(text[LINK_TIME], format="ISO8601", errors="coerce")
    elif LINK_TIME in text:
        text["time"] = pd.to_numeric(text[LINK_TIME], errors="coerce").convert_dtypes()
    for name in names:
        ends = ["user" if name == FRIEND_ROWS else "item", name]
        pairs = text.filter([*ends, "time"]).dropna(subset=ends)
        if name == FRIEND_ROWS:
            graph = graph.with_links(friends=pairs, grow=False)
        else:
            graph = graph.with_links(tags=pairs, tag_kind=name.removeprefix(TAG_PREFIX), grow=False)
    return graph


def tag_sources(graph: Graph) -> list[str]:
    """The columns of the item table whose values can become tags."""
    table = pd.DataFrame() if graph.item_table is None else graph.item_table
    hidden = ("title", "tags" if "category" in table else "")
    return [n for n in table if n not in hidden and not pd.api.types.is_numeric_dtype(table[n])]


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
    word = mark_between_tags(as_text(values).dropna().drop_duplicates(), column)
    tags = parts_of(as_text(values), MARKS[word or "pipe"])
    pairs = pd.DataFrame({"item": graph.item_ids[tags.index], "tag": tags.array})
    kind = "tag" if graph.links.n_tags else _kind((name == "category" and category_column) or name)
    return graph.with_more_tags(pairs[pairs["tag"] != _NO_TAG], kind)


def _kind(column: str) -> str:
    """A column's name as the word for one of its tags, if it is a word that reads well."""
    found = re.search(TAG, column.lower())
    return found[0].replace("categor", "category") if found else "tag"
