"""Building a graph by hand, by clicks or by typed lines.

An edit takes a graph apart into a set of parts, changes that set, and builds a graph from it. A
part is one node or two joined nodes. Nodes are named by keys, such as `user:Ana` or `tag:Jazz`.
"""

import csv
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.nodes import first_tag

MOST_NODES = 200
LONGEST_NAME = 80
LONGEST_TEXT = 50_000
UNDO_DEPTH = 100
# Where another history starts on the same line: after a wide gap, or any gap in `a:x,y b:y`.
_WIDE_GAP = re.compile(r"(?<![,:\s])(?:\s{2,}|\t)(?=[^\s,:]+:)")
_TIGHT_HISTORIES = re.compile(r"[^\s,:]+:\S*(\s+[^\s,:]+:\S*)+")
_FRIENDS = re.compile(r'("(?:[^"]|"")*"\s*|[^:"~]*)~((?:"[^"]*"|[^:"])*)')

State = TypeVar("State")
Part = tuple[str, ...]


def why_not_editable(graph: Graph) -> str | None:
    if (count := first_tag(graph) + graph.links.n_tags) <= MOST_NODES:
        return None
    return f"Graphs of up to {MOST_NODES} nodes can be edited by hand, and this one has {count:,}."


def node_keys(graph: Graph) -> set[str]:
    ids = {"user": graph.user_ids, "item": graph.item_ids, "tag": graph.links.tag_ids}
    return {f"{kind}:{name}" for kind in ids for name in ids[kind]}


def add_node(graph: Graph, kind: str, name: str) -> Graph:
    return _build(_parts(graph) | {(_free_key(graph, kind, name),)}, graph)


def rename_node(graph: Graph, key: str, name: str) -> Graph:
    kind, old = _kind_and_name(graph, key)
    if name.strip() == old:
        return graph
    return _build(_parts(graph), graph, {key: _free_key(graph, kind, name)})


def delete_node(graph: Graph, key: str) -> Graph:
    _kind_and_name(graph, key)
    return _build({part for part in _parts(graph) if key not in part}, graph)


def toggle_edge(graph: Graph, key: str, other_key: str) -> Graph:
    """Join a user and an item, two users, or an item and a tag; or part them if they are joined."""
    kinds, names = zip(*(_kind_and_name(graph, each) for each in (key, other_key)), strict=True)
    if kinds == ("item", "item"):
        titles = graph.titles[graph.item_ids.get_indexer(sorted(names))]
        raise InputError(
            f"{' and '.join(titles)} are both items. Items are linked only through the users "
            "or the tags that they share."
        )
    if "tag" in kinds and "item" not in kinds:
        raise InputError("A tag can be joined only to an item.")
    return _build(_parts(graph) ^ {_pair(key, other_key)}, graph)


def add_tag(graph: Graph, key: str, name: str) -> Graph:
    """Give an item a tag, which may be new."""
    if _kind_and_name(graph, key)[0] != "item":
        raise InputError("A tag can be joined only to an item.")
    return _build(_parts(graph) | {_pair(key, f"tag:{_checked(name)}")}, graph)


def to_lines(graph: Graph) -> str:
    """Write one `user: item, item` line per user, and a line with no user for unchosen items.

    Links follow, as `user ~ friend, friend` and `#tag: item, item`.
    """
    lines = [
        f"{_joined([name])}: {_joined(graph.item_ids[graph.history(user)])}".rstrip()
        for user, name in enumerate(graph.user_ids)
    ]
    alone = graph.item_ids[graph.item_degrees == 0]
    lines += [f": {_joined(alone)}"] if len(alone) else []
    for user, friends in graph.friend_pairs().groupby("user", sort=False)["friend"]:
        lines.append(f"{_joined([str(user)])} ~ {_joined(friends)}")
    for tag, items in graph.tag_pairs().groupby("tag")["item"]:
        lines.append(f"#{_joined([str(tag)])}: {_joined(items)}")
    return "\n".join(lines)


def from_lines(text: str, like: Graph | None = None, base: str | None = None) -> Graph:
    """Read what `to_lines` writes. What `like` also has keeps its titles, features and times.

    If the typing began from the lines `base`, the edits that `like` has had since then are kept.
    """
    if len(text) > LONGEST_TEXT:
        raise InputError(f"Type at most {LONGEST_TEXT:,} characters. The Data page reads files.")
    like = like or Graph.from_histories({})
    typed, now = _read_lines(text), _parts(like)
    before = now if base is None or base == to_lines(like) else _read_lines(base)
    # Numbers are often ids on both sides, but a user's name among the items is a slip.
    for name in sorted(_shared_names(typed) - _shared_names(before)):
        if not name.isdecimal():
            raise InputError(
                f"{name} is a user, and so cannot be an item too. For a friendship, write a line "
                "such as Ana ~ Ben."
            )
    # A node that either side has deleted takes its edges along, unless they were newly typed.
    kept = now - (before - typed)
    return _build({part for part in kept if kept >= _with_ends({part})} | (typed - before), like)


@dataclass(frozen=True)
class History(Generic[State]):
    """A present state, with those that undo and redo lead to."""

    present: State
    past: tuple[State, ...] = ()
    future: tuple[State, ...] = ()

    def then(self, state: State) -> Self:
        return type(self)(state, (*self.past, self.present)[-UNDO_DEPTH:])

    def undo(self) -> Self:
        if not self.past:
            return self
        return type(self)(self.past[-1], self.past[:-1], (self.present, *self.future))

    def redo(self) -> Self:
        if not self.future:
            return self
        return type(self)(self.future[0], (*self.past, self.present), self.future[1:])


def _pair(key: str, other_key: str) -> Part:
    return min(key, other_key), max(key, other_key)


def _with_ends(parts: set[Part]) -> set[Part]:
    return parts | {(key,) for part in parts for key in part}


def _parts(graph: Graph) -> set[Part]:
    pairs = [(f"user:{user}", f"item:{item}") for user, item in graph.pairs().to_numpy()]
    pairs += [(f"user:{one}", f"user:{other}") for one, other in graph.friend_pairs().to_numpy()]
    pairs += [(f"item:{item}", f"tag:{tag}") for item, tag in graph.tag_pairs().to_numpy()]
    return {_pair(*pair) for pair in pairs} | {(key,) for key in node_keys(graph)}


def _names(parts: Iterable[Part], *kinds: str) -> pd.DataFrame:
    """The names in the parts that have just these kinds, with a numbered column for each kind."""
    split = (zip(*(key.split(":", 1) for key in part), strict=True) for part in parts)
    rows = [names for found, names in split if found == kinds]
    return pd.DataFrame(rows, columns=range(len(kinds)), dtype="str")


def _build(parts: set[Part], like: Graph, renamed: Mapping[str, str] = {}) -> Graph:
    """An edge that `like` also has keeps its events, and a new one is the newest."""

    def now_called(kind: str, names: Iterable[str]) -> list[str]:
        return [renamed.get(key := f"{kind}:{name}", key).partition(":")[2] for name in names]

    parts = _with_ends({tuple(renamed.get(key, key) for key in part) for part in parts})
    before = like.pairs().iloc[like.events.spread(np.arange(like.n_edges))]
    events = {0: now_called("item", before["item"]), 1: now_called("user", before["user"])}
    rows = _names(parts, "item", "user").merge(
        pd.DataFrame(events, dtype="str").reset_index(), how="left"
    )
    graph = Graph.from_pairs(
        rows[1],
        rows[0],
        like.events.extended(1).take(rows["index"].fillna(-1).to_numpy(int), None),
        also_users=_names(parts, "user")[0],
        also_items=_names(parts, "item")[0],
    )
    friends, tags = _names(parts, "user", "user"), _names(parts, "item", "tag")
    if len(friends) or len(tags):
        graph = graph.with_links(friends, tags, tag_kind=like.links.tag_kind)
    if reason := why_not_editable(graph):
        raise InputError(reason)
    if like.item_table is None:
        return graph
    table = like.item_table.set_axis(now_called("item", like.item_ids))
    if "title" in table:
        table["title"] = table["title"].where(table.index == like.item_ids, table.index)
    return graph.with_item_table(table)


def _kind_and_name(graph: Graph, key: str) -> tuple[str, str]:
    kind, _, name = key.partition(":")
    if key not in node_keys(graph):
        raise InputError(f'There is no {kind} "{name}" in this graph.')
    return kind, name


def _checked(name: str) -> str:
    if not (0 < len(name := name.strip()) <= LONGEST_NAME and name.isprintable()):
        raise InputError(f"A name needs between 1 and {LONGEST_NAME} printable characters.")
    return name


def _free_key(graph: Graph, kind: str, name: str) -> str:
    if (key := f"{kind}:{_checked(name)}") in node_keys(graph):
        raise InputError(f'The {kind} "{name.strip()}" is already in this graph.')
    return key


def _shared_names(parts: set[Part]) -> set[str]:
    return {*_names(parts, "user")[0]} & {*_names(parts, "item")[0]}


def _joined(names: Iterable[str]) -> str:
    return ", ".join(
        '"' + name.replace('"', '""') + '"' if re.search('[,:"]|^#|~', name) else name
        for name in names
    )


def _read_lines(text: str) -> set[Part]:
    parts: set[Part] = set()
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if line.startswith("#"):
            tag, items = _read_history(line[1:], number)
            parts |= {_pair(f"item:{item}", f"tag:{_checked(tag)}") for item in items}
        elif match := _FRIENDS.fullmatch(line):
            user, others = _read_history(":".join(match.groups()), number)
            parts |= {_pair(f"user:{_checked(user)}", f"user:{other}") for other in others}
        elif line:
            for history in _histories_on(line):
                user, items = _read_history(history.strip(), number)
                owner = (f"user:{user}",) if user else ()
                parts |= {owner, *((f"item:{item}", *owner) for item in items)}
    return _with_ends(parts - {()})


def _histories_on(line: str) -> list[str]:
    if '"' in line:
        return [line]
    return line.split() if _TIGHT_HISTORIES.fullmatch(line) else _WIDE_GAP.split(line)


def _read_history(line: str, number: int) -> tuple[str, list[str]]:
    match = re.fullmatch(r'("(?:[^"]|"")*"\s*|[^:"]*):((?:"[^"]*"|[^:"])*)', line)
    if not match and '"' not in line and line.count(":") > 1:
        title = next(part for part in line.partition(":")[2].split(",") if ":" in part).strip()
        raise InputError(
            f'Line {number} has a second colon. Is {title} one item? Then write "{title}", in '
            "double quotes. If another user starts there, give them a line of their own."
        )
    if not match:
        raise InputError(
            f"Line {number} should name one user, then a colon, then that user's items, as in "
            "Ana: Dal, Laksa. Put a name that holds a comma or a colon in double quotes."
        )
    users, items = (
        [name.strip() for name in next(csv.reader([part], skipinitialspace=True)) if name.strip()]
        for part in match.groups()
    )
    if len(users) > 1:
        raise InputError(f"Line {number} names {len(users)} users. Give each a line of their own.")
    return "".join(users), items
