"""Building a graph by hand. Nodes are named by their keys, such as `user:Ana` or `tag:Jazz`."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.graph.events import Events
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


def why_not_editable(graph: Graph) -> str | None:
    if (count := first_tag(graph) + graph.links.n_tags) <= MOST_NODES:
        return None
    return f"Graphs of up to {MOST_NODES} nodes can be edited by hand, and this one has {count:,}."


def node_keys(graph: Graph) -> set[str]:
    ids = {"user": graph.user_ids, "item": graph.item_ids, "tag": graph.links.tag_ids}
    return {f"{kind}:{name}" for kind in ids for name in ids[kind]}


def add_node(graph: Graph, kind: str, name: str) -> Graph:
    draft = _Draft.of(graph)
    draft.names[kind].append(_free_name(graph, kind, name))
    return draft.build()


def rename_node(graph: Graph, key: str, name: str) -> Graph:
    kind, old = _parts(graph, key)
    if name.strip() == old:
        return graph
    new, draft = _free_name(graph, kind, name), _Draft.of(graph)
    if kind != "tag":
        draft.names[kind] = [new if each == old else each for each in draft.names[kind]]
        draft.pairs[kind] = draft.pairs[kind].replace(old, new)
    if kind == "user":
        draft.friends = draft.friends.replace(old, new)
    else:
        draft.tags[kind] = draft.tags[kind].replace(old, new)
    if kind == "item" and draft.table is not None:
        draft.table = draft.table.rename(index={old: new})
        if "title" in draft.table:
            draft.table.loc[new, "title"] = new
    return draft.build()


def delete_node(graph: Graph, key: str) -> Graph:
    (kind, name), draft = _parts(graph, key), _Draft.of(graph)
    if kind == "tag":
        return replace(draft, tags=draft.tags[draft.tags[kind] != name]).build()
    draft.names[kind].remove(name)
    draft.pairs = draft.pairs[draft.pairs[kind] != name]
    return draft.build()


def toggle_edge(graph: Graph, key: str, other_key: str) -> Graph:
    """Join a user and an item, two users, or an item and a tag; or part them if they are joined."""
    (kind, name), (other_kind, other) = sorted([_parts(graph, key), _parts(graph, other_key)])
    draft = _Draft.of(graph)

    def toggled(pairs: pd.DataFrame, *pair: str) -> pd.DataFrame:
        either = pd.concat([pairs, pd.DataFrame([pair], columns=pairs.columns)])
        return either.drop_duplicates(keep=False)

    match kind, other_kind:
        case "item", "user":
            return draft.with_pairs(toggled(graph.pairs(), other, name)).build()
        case "user", "user":
            pair = sorted([name, other], key=graph.user_index)
            return replace(draft, friends=toggled(draft.friends, *pair)).build()
        case "item", "tag":
            return replace(draft, tags=toggled(draft.tags, name, other)).build()
        case "item", "item":
            titles = graph.titles[graph.item_ids.get_indexer([name, other])]
            raise InputError(
                f"{' and '.join(titles)} are both items. Items are linked only through the users "
                "or the tags that they share."
            )
    raise InputError("A tag can be joined only to an item.")


def add_tag(graph: Graph, key: str, name: str) -> Graph:
    """Give an item a tag, which may be new."""
    (kind, item), draft = _parts(graph, key), _Draft.of(graph)
    if kind != "item":
        raise InputError("A tag can be joined only to an item.")
    tagged = pd.DataFrame({"item": [item], "tag": [_checked(name)]})
    return replace(draft, tags=pd.concat([draft.tags, tagged])).build()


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


def from_lines(text: str, like: Graph | None = None) -> Graph:
    """Read what `to_lines` writes. What `like` also has keeps its titles, features and times."""
    if len(text) > LONGEST_TEXT:
        raise InputError(f"Type at most {LONGEST_TEXT:,} characters. The Data page reads files.")
    lines = {number: line.strip() for number, line in enumerate(text.splitlines(), start=1)}
    friends, tags = _take_links(lines)
    histories = [
        _read_history(part.strip(), number)
        for number, line in lines.items()
        for part in _histories_on(line)
        if part.strip()
    ]
    names = {
        "user": [user for user, _ in histories if user] + [*friends.to_numpy().flat],
        "item": [item for _, items in histories for item in items] + [*tags["item"]],
    }
    before = _Draft.of(like or Graph.from_histories({}))
    # Numbers are often ids on both sides, but a user's name among the items is a slip.
    shared = {*names["user"]} & {*names["item"]} - (
        {*before.names["user"]} & {*before.names["item"]}
    )
    if slips := sorted(name for name in shared if not name.isdecimal()):
        raise InputError(
            f"{slips[0]} is a user, and so cannot be an item too. For a friendship, write a line "
            "such as Ana ~ Ben."
        )
    rows = [(user, item) for user, items in histories for item in items if user]
    pairs = pd.DataFrame(rows, columns=["user", "item"], dtype="str")
    return replace(before, names=names, friends=friends, tags=tags).with_pairs(pairs).build()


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


@dataclass
class _Draft:
    """A graph by ids, in a form that is easy to change."""

    names: dict[str, list[str]]
    pairs: pd.DataFrame  # a row per event, with its place in `events`
    events: Events
    table: pd.DataFrame | None
    friends: pd.DataFrame
    tags: pd.DataFrame
    tag_kind: str

    @classmethod
    def of(cls, graph: Graph) -> Self:
        pairs = graph.pairs().iloc[graph.events.spread(np.arange(graph.n_edges))]
        pairs = pairs.assign(event=np.arange(len(pairs)))
        table = None if graph.item_table is None else graph.item_table.set_axis(graph.item_ids)
        names = {"user": list(graph.user_ids), "item": list(graph.item_ids)}
        events = graph.events.extended(1)
        links = graph.friend_pairs(), graph.tag_pairs(), graph.links.tag_kind
        return cls(names, pairs, events, table, *links)

    def with_pairs(self, pairs: pd.DataFrame) -> Self:
        """Replace the edges. One that stays keeps its events, and a new one is the newest."""
        pairs = pairs.drop_duplicates().merge(self.pairs, how="left")
        return replace(self, pairs=pairs.fillna({"event": -1}))

    def build(self) -> Graph:
        graph = Graph.from_pairs(
            self.pairs["user"],
            self.pairs["item"],
            self.events.take(self.pairs["event"].to_numpy(int), None),
            also_users=self.names["user"],
            also_items=self.names["item"],
        )
        if len(self.friends) or len(self.tags):
            graph = graph.with_links(self.friends, self.tags, tag_kind=self.tag_kind, grow=False)
        if reason := why_not_editable(graph):
            raise InputError(reason)
        return graph if self.table is None else graph.with_item_table(self.table)


def _parts(graph: Graph, key: str) -> tuple[str, str]:
    kind, _, name = key.partition(":")
    if key not in node_keys(graph):
        raise InputError(f'There is no {kind} "{name}" in this graph.')
    return kind, name


def _checked(name: str) -> str:
    if not (0 < len(name := name.strip()) <= LONGEST_NAME and name.isprintable()):
        raise InputError(f"A name needs between 1 and {LONGEST_NAME} printable characters.")
    return name


def _free_name(graph: Graph, kind: str, name: str) -> str:
    name = _checked(name)
    if f"{kind}:{name}" in node_keys(graph):
        raise InputError(f'The {kind} "{name}" is already in this graph.')
    return name


def _joined(names: Iterable[str]) -> str:
    return ", ".join(
        '"' + name.replace('"', '""') + '"' if re.search('[,:"]|^#|~', name) else name
        for name in names
    )


def _take_links(lines: dict[int, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Take the lines of friendships and of tags out of `lines`, and return their pairs."""
    friends, tags = [], []
    for number, line in list(lines.items()):
        if line.startswith("#"):
            tag, items = _read_history(lines.pop(number)[1:], number)
            tags += [(item, _checked(tag)) for item in items]
        elif match := _FRIENDS.fullmatch(line):
            user, others = _read_history(":".join(match.groups()), number)
            friends += [(_checked(user), other) for other in others]
            del lines[number]
    return (
        pd.DataFrame(friends, columns=["user", "friend"], dtype="str"),
        pd.DataFrame(tags, columns=["item", "tag"], dtype="str"),
    )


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
