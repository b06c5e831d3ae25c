"""The one way in for data, shared by the page, the commands and Python."""

import os
from dataclasses import dataclass, field, replace
from typing import Any

from explorer.datasets.catalogue import catalogue, find_entry
from explorer.display import Shown
from explorer.errors import InputError, note
from explorer.formats.documents import from_frame
from explorer.formats.edges import read_edges
from explorer.formats.files import File
from explorer.formats.items import read_items
from explorer.formats.links import read_links, read_with_saved_links, tags_from_table
from explorer.formats.options import LABELS, NO_COLUMN, ONLY_FOR_COMPANIONS, RULES, DataOptions
from explorer.formats.reading import Account, Reading
from explorer.formats.sources import opened
from explorer.formats.writers import graph_table
from explorer.graph.examples import EXAMPLES, example, hidden_likes
from explorer.graph.graph import Graph
from explorer.graph.ids import are_in
from explorer.graph.split import Split, SplitKind
from explorer.progress import Advance

__all__ = ["File", "Loaded", "load", "load_test", "unpacked"]

Readings = dict[str, Reading]  # by the kind of file
_LABEL_OPTIONS = tuple(f"{role}_column" for role in LABELS)  # of DATA, or of the item table
_NOT_EDGES = ("split", "tags_from", "items_", "user_links_", "item_links_", "test_", *LABELS)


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
        """How the interactions and the item table were read, by option name."""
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
    """Return a call's graph, split and test edges. A `Loaded` brings its own split and test."""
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
        report: Called with what is being done and, in a download, the bytes so far and in all.
        **choices: Fields of `DataOptions`, such as `min_rating=4`.
    """
    options = replace(options or DataOptions(), **choices)
    if misplaced := options.changed().keys() & {*ONLY_FOR_COMPANIONS}:
        example_use = 'user_links_option={"friend_column": "pal"}'
        raise InputError(f"{min(misplaced)} is an option of a further file, as in {example_use}.")
    read, name, notes, hidden = {} if readings is None else readings, None, [], None
    if isinstance(source, str) and "\n" not in source and not os.path.isfile(source):  # noqa: PTH113
        if source in EXAMPLES:
            name, source, hidden = source, example(source), hidden_likes(source)
        elif entry := find_entry(source):
            source, *published = entry.fetch(lambda n, of: report("Downloading", n, of or None))
            name, notes = entry.name, [entry.notice]
            test = published[0] if published and test is None else test
        elif not os.path.exists(os.path.expanduser(source)):  # noqa: PTH110, PTH111
            names = ", ".join([*EXAMPLES, *catalogue()])
            raise InputError(f'There is no file "{source}". Data known by name: {names}.')
    graph = source
    # A graph goes through the reader only if an option is about its edges.
    if isinstance(source, Graph) and not all(o.startswith(_NOT_EDGES) for o in options.changed()):
        source = replace(from_frame(name or "the graph", graph_table(source)), exact=True)
    if not isinstance(source, Graph):
        report("Reading", 0, None)
        read["data"] = Reading("data", options, notes=notes)
        with opened(source, read["data"]) as reading:
            report(f"Building the graph from {len(reading.table.rows):,} rows", 0, None)
            items = reading.table.items if items is None else items
            if items is not None:
                reading.ignore_absent(*_LABEL_OPTIONS, instead=NO_COLUMN)
            graph, name = read_with_saved_links(reading), name or reading.name
    for kind, links in (("user_links", user_links), ("item_links", item_links)):
        if links is not None:
            known = graph.user_ids if kind == "user_links" else graph.item_ids
            read[kind] = Reading(kind, options.of(kind), known)
            with opened(links, read[kind]) as reading:
                graph = read_links(reading, graph)
    loaded = Loaded(name or "the graph", graph, options, read, hidden)
    if items is not None:
        graph = _with_items(items, loaded)
    if options.tags_from:
        graph = tags_from_table(graph, options.tags_from, loaded.choices.get("category_column"))
    loaded = replace(loaded, graph=graph)
    if test is not None:
        loaded = replace(loaded, test=load_test(test, loaded))
    if readings is None:
        for reading in read.values():
            for change in reading.changes:
                note(change)
    return loaded


def _with_items(source: Any, loaded: Loaded) -> Graph:
    chosen, options = loaded.choices, loaded.options
    known = loaded.graph.item_ids.rename(chosen.get("item_column", "item"))
    loaded.readings["items"] = Reading("items", options.of("items"), known)
    with opened(source, loaded.readings["items"]) as reading:
        in_data = [name for name in _LABEL_OPTIONS if getattr(options, name) and name in chosen]
        reading.ignore_absent(*in_data, instead=NO_COLUMN)
        return read_items(reading, loaded.graph)


def load_test(source: Any, like: Loaded) -> Graph:
    """Read test edges by the options that read `like`, to whose readings theirs is added.

    No degree filter applies, and the file need not have the ratings, times or titles of the first.
    """
    options = like.options.of("test")
    separator = options.item_separator or like.choices.get("item_separator")
    options = replace(options, item_separator=separator)
    if options.min_rating is None:  # times tell the latest rating, and nothing else here
        options = replace(options, time_column=NO_COLUMN)
    expects_lists = like.choices.get("format") == "adjacency"
    like.readings["test"] = Reading("test", options, expects_lists=expects_lists)
    with opened(source, like.readings["test"]) as reading:
        names = (*(f"{role}_column" for role in reading.declared.others), "fill_down", *RULES)
        reading.ignore_absent(
            *(n for n in names if getattr(options, n) == getattr(like.options, n))
        )
        test = read_edges(reading)
        ours, theirs = (like.graph.user_ids, like.graph.item_ids), (test.user_ids, test.item_ids)
        users, items = (are_in(a, b).mean() for a, b in zip(theirs, ours, strict=True))
        swapped = sum(are_in(a, b).mean() for a, b in zip(theirs, ours[::-1], strict=True))
        if (users == 0 and (items == 0 or test.n_users > 3)) or swapped > users + items + 0.2:
            reading.doubt(
                f"Only {users:.0%} of the users of {reading.name}, and {items:.0%} of its items, "
                f"are in {like.name}. Its columns may be swapped, or it may belong to other data."
            )
        return test
