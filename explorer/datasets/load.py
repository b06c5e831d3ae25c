"""The one way in for data, shared by the page, the commands and Python."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from explorer.datasets.catalogue import Entry, catalogue, find_entry
from explorer.display import Shown
from explorer.errors import InputError
from explorer.formats.documents import from_frame
from explorer.formats.edges import read_edges
from explorer.formats.files import File
from explorer.formats.items import read_items
from explorer.formats.links import read_friends, read_tags, read_with_saved_links, tags_from_table
from explorer.formats.options import (
    ALL_ROWS,
    LABELS,
    NO_COLUMN,
    ONLY_FOR_COMPANIONS,
    RULES,
    ChoiceNeeded,
    DataOptions,
)
from explorer.formats.reading import Account, Reading
from explorer.formats.sources import name_of, open_with_nodes, read_table
from explorer.formats.table import Table
from explorer.formats.writers import graph_table
from explorer.graph.examples import EXAMPLES, example, hidden_likes
from explorer.graph.graph import Graph
from explorer.graph.split import Split, SplitKind
from explorer.progress import Advance

__all__ = ["File", "Loaded", "as_published", "load", "load_test", "unpacked"]

Readings = dict[str, Reading]  # by the kind of file


@dataclass(frozen=True, eq=False, repr=False)
class Loaded(Shown):
    """A graph, and how it came from its source."""

    name: str
    graph: Graph
    options: DataOptions  # as they were given
    readings: Readings = field(default_factory=dict)
    test: Graph | None = None  # from `test`, or what a catalogue set or an example comes with

    @property
    def account(self) -> Account:
        """What became of the interactions' rows."""
        reading = self.readings.get("data")
        return reading.account if reading and reading.account else Account(self.graph.n_edges)

    @property
    def choices(self) -> dict[str, str]:
        """As they were settled, by option name."""
        choices = self.readings["data"].choices if "data" in self.readings else {}
        for role, name in self.readings["items"].roles.items() if "items" in self.readings else ():
            choices["items_id_column" if role == "item" else f"{role}_column"] = name
        return choices

    @property
    def notes(self) -> tuple[str, ...]:
        """What was changed unasked, was assumed, or is worth a second look, in every file."""
        return tuple(n for each in self.readings.values() for n in each.changes + each.worded_notes)

    @property
    def titled_items(self) -> int:
        table = self.graph.item_table
        return int(table["title"].count()) if table is not None and "title" in table else 0

    def _lines(self) -> list[str]:
        others = [f"{r.name}: {r.account}" for kind, r in self.readings.items() if kind != "data"]
        return [f"{self.name}: {self.graph!r}", str(self.account), *others, *self.notes]


def unpacked(
    data: Graph | Loaded, split: SplitKind | Split, test: Graph | Loaded | None
) -> tuple[Graph, SplitKind | Split, Graph | None]:
    """A call's graph, split and test edges. What was loaded brings its own, as in a command."""
    test = test.graph if isinstance(test, Loaded) else test
    for given in (data, test):
        if not isinstance(given, Graph | Loaded | None):
            raise InputError(f"Read the {type(given).__name__} with explorer.load first.")
    if isinstance(data, Graph):
        return data, split, test
    return data.graph, data.options.split if split == "auto" else split, test or data.test


def load(
    source: Any,
    items: Any = None,
    options: DataOptions | None = None,
    *,
    user_links: Any = None,
    item_links: Any = None,
    test: Any = None,
    readings: Readings | None = None,
    report: Advance = lambda *_: None,
    **choices: Any,
) -> Loaded:
    """Read interactions, and the files that go with them, as a graph.

    Args:
        source: A path, an example's or a catalogue name, a `File` or bytes, text with line breaks,
            a DataFrame of pandas or polars, a scipy sparse matrix, a networkx graph or a `Graph`.
        items: A table of items, as a path or a DataFrame: their titles, categories and features.
        options: How to read it. By default, everything is detected.
        user_links: Friendships or follows, as (user, user) rows in a file or a DataFrame.
        item_links: Tags, genres or series, as (item, tag) rows, likewise.
        test: Edges to test on, read like the source.
        readings: Gets each file's `Reading`, even if one is refused. Without it, every change
            that was made unasked is a `Note` warning.
        report: Told what is being done, and of a download, the bytes so far and in all.
        **choices: Fields of `DataOptions`, such as `min_rating=4`.
    """
    options, read = (
        replace(options or DataOptions(), **choices),
        {} if readings is None else readings,
    )
    if misplaced := options.changed().keys() & {*ONLY_FOR_COMPANIONS}:
        example_use = 'user_links_option={"friend_column": "pal"}'
        raise InputError(f"{min(misplaced)} is an option of a further file, as in {example_use}.")
    entry, files, name, hidden = None, [], None, None
    if isinstance(source, str) and "\n" not in source and not os.path.isfile(source):  # noqa: PTH113
        if source in EXAMPLES:
            name, source, hidden = source, example(source), hidden_likes(source)
        elif entry := find_entry(source):
            files = entry.fetch(lambda done, total: report("Downloading", done, total or None))
            source = files[0]
        elif not os.path.exists(os.path.expanduser(source)):  # noqa: PTH110, PTH111
            names = ", ".join([*EXAMPLES, *catalogue()])
            raise InputError(f'There is no file "{source}". Data known by name: {names}.')
    if isinstance(source, Graph):
        graph, name = _filtered(source, name or "the graph", options, read), name or "the graph"
    else:
        report("Reading", 0, None)
        with _begin(read, "data", source, options).under_way() as reading:
            reading.begin(table := read_table(source, options))
            report(f"Building the graph from {len(table.rows):,} rows", 0, None)
            items = table.items if items is None else items
            if items is not None:  # a title or a category that was named may be the item table's
                reading.options = _without_absent_labels(options, table)
            del table
            graph, name = read_with_saved_links(reading), reading.name
    graph = _with_links(graph, user_links, item_links, options, read)
    if items is not None:
        graph = _with_items(graph, items, options, read)
    loaded = Loaded(name, graph, options, read, hidden)
    if options.tags_from:
        tagged = tags_from_table(graph, options.tags_from, loaded.choices.get("category_column"))
        loaded = replace(loaded, graph=tagged)
    if entry:
        loaded = as_published(loaded, entry, files)
    if test is not None:
        loaded = replace(loaded, test=load_test(test, loaded))
    for reading in read.values() if readings is None else ():
        reading.warn(changes_only=True)
    return loaded


def _begin(readings: Readings, kind: str, source: Any, options: DataOptions) -> Reading:
    readings[kind] = Reading(kind, name_of(source), options.of(kind))
    return readings[kind]


def _filtered(graph: Graph, name: str, options: DataOptions, readings: Readings) -> Graph:
    """A graph goes through the reader only if an option is about its edges."""
    about_others = ("split", "tags_from", "items_", "user_links_", "item_links_", "test_", *LABELS)
    if all(option.startswith(about_others) for option in options.changed()):
        return graph
    table = replace(from_frame(name, graph_table(graph)), exact=True)
    with _begin(
        readings, "data", table, _without_absent_labels(options, table)
    ).under_way() as reading:
        reading.begin(table)
        return read_with_saved_links(reading)


def _without_absent_labels(options: DataOptions, table: Table) -> DataOptions:
    absent = [role for role in LABELS if options.column(role) not in (None, *table.columns)]
    return options.choosing("data", **{f"{role}_column": NO_COLUMN for role in absent})


def _with_links(
    graph: Graph, friends: Any, tags: Any, options: DataOptions, read: Readings
) -> Graph:
    for kind, source in (("user_links", friends), ("item_links", tags)):
        if source is None:
            continue
        if hasattr(source, "edges") and hasattr(source, "adj"):  # a networkx graph
            source = pd.DataFrame([edge[:2] for edge in source.edges], columns=["source", "target"])
        ids = graph.user_ids if kind == "user_links" else graph.item_ids
        with _begin(read, kind, source, options).under_way() as reading:
            reading.begin(open_with_nodes(source, reading.options, ids))
            graph = (read_friends if kind == "user_links" else read_tags)(reading, graph)
    return graph


def _with_items(graph: Graph, source: Any, options: DataOptions, readings: Readings) -> Graph:
    roles = readings["data"].roles if "data" in readings else {"item": "item"}
    with _begin(readings, "items", source, options).under_way() as reading:
        as_table = replace(reading.options, format="table")
        reading.begin(table := open_with_nodes(source, as_table, graph.item_ids, "title"))
        for role in LABELS:  # one that only the interactions have
            if options.column(role) == roles.get(role, "") and not table.find(roles[role]):
                reading.options = reading.options.choosing("data", **{f"{role}_column": NO_COLUMN})
        return read_items(reading, graph, roles["item"])


def as_published(loaded: Loaded, entry: Entry, files: list[Path]) -> Loaded:
    """Give what was read from a catalogue set's files its name, its credit and its test edges."""
    loaded.readings["data"].notes.insert(0, f"{entry.title}: {entry.credit}. {entry.terms}")
    return replace(
        loaded, name=entry.name, test=load_test(files[1], loaded) if entry.test else None
    )


def load_test(source: Any, like: Loaded) -> Graph:
    """Read test edges by the options that read `like`, to whose readings theirs is added.

    No degree filter applies, and the file need not have the ratings, times or titles of the first.
    """
    with _begin(like.readings, "test", source, like.options).under_way() as reading:
        options, is_lists = reading.options, like.choices.get("format") == "adjacency"
        try:
            table = read_table(source, options)
        except ChoiceNeeded:
            if not is_lists:
                raise
            table = None
        # Lists of equal length look like a table.
        if table is None or (is_lists and not table.named and options.format == "auto"):
            table = read_table(source, replace(options, format="adjacency"))
        reading.begin(table)
        reading.options = _for_test(options, table, like)
        test = read_edges(reading)
        ours, theirs = (like.graph.user_ids, like.graph.item_ids), (test.user_ids, test.item_ids)
        users, items = (a.isin(b).mean() for a, b in zip(theirs, ours, strict=True))
        swapped = sum(a.isin(b).mean() for a, b in zip(theirs, ours[::-1], strict=True))
        if (users == 0 and (items == 0 or test.n_users > 3)) or swapped > users + items + 0.2:
            reading.doubt(
                f"Only {users:.0%} of the users of {table.name}, and {items:.0%} of its items, are "
                f"in {like.name}. Its columns may be swapped, or it may belong to other data."
            )
        return test


def _for_test(options: DataOptions, table: Table, like: Loaded) -> DataOptions:
    """Without what the data's options say about columns that the test file lacks."""
    changes: dict[str, Any] = {}
    for name in ("rating_column", "quantity_column", "returns_column", "time_column", "fill_down"):
        given = getattr(options, name)
        is_inherited = given == getattr(like.options, name) and given not in (NO_COLUMN, ALL_ROWS)
        changes[name] = None if is_inherited and not table.find(given) else given
    for name in RULES:
        rules = getattr(options, name)
        changes[name] = [r for r in rules if r == NO_COLUMN or table.find(r.split("=")[0])]
    if options.min_rating is None:  # times tell the latest rating, and nothing else here
        changes["time_column"] = NO_COLUMN
    changes["item_separator"] = options.item_separator or like.choices.get("item_separator")
    return replace(options, **changes)
