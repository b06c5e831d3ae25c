"""The one way in for data, shared by the page, the commands and Python."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from explorer.datasets.catalogue import Entry, catalogue, find_entry
from explorer.datasets.examples import EXAMPLES, example, hidden_likes
from explorer.display import Shown
from explorer.errors import InputError
from explorer.formats.account import Account
from explorer.formats.detect.columns import choose_columns, find_column
from explorer.formats.detect.forms import read_item_table, read_table
from explorer.formats.detect.shapes import tidy
from explorer.formats.documents import from_frame
from explorer.formats.edges import build_graph
from explorer.formats.files import File
from explorer.formats.items import LABELS, attach_items
from explorer.formats.links import LinkRows, attach_friends, attach_tags, tags_from_table
from explorer.formats.options import ALL_ROWS, NO_COLUMN, RULES, ChoiceNeeded, DataOptions
from explorer.formats.table import Table
from explorer.formats.writers import graph_table
from explorer.graph import limits
from explorer.graph.graph import Graph
from explorer.graph.split import Split, SplitKind
from explorer.progress import Advance

__all__ = ["File", "Loaded", "as_published", "load", "load_test", "unpacked"]


@dataclass(frozen=True, eq=False, repr=False)
class Loaded(Shown):
    """A graph, and how it came from its source."""

    name: str
    graph: Graph
    options: DataOptions  # as they were given
    account: Account
    choices: dict[str, str] = field(default_factory=dict)  # as they were settled, by option name
    notes: tuple[str, ...] = ()  # what was assumed, or is worth a second look
    test: Graph | None = None  # the test edges that a catalogue set or an example comes with
    links: tuple[LinkRows, ...] = ()  # the account of each file of links

    @property
    def titled_items(self) -> int:
        table = self.graph.item_table
        return int(table["title"].count()) if table is not None and "title" in table else 0

    def _lines(self) -> list[str]:
        accounts = [*self.account.steps, str(self.account), *map(str, self.links)]
        return [f"{self.name}: {self.graph!r}", *accounts, *self.notes]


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
    report: Advance = lambda *_: None,
    **choices: Any,
) -> Loaded:
    """Read interactions, and optionally a table of items, as a graph.

    Args:
        source: A path, an example's or a catalogue name, a `File` or bytes, text with line breaks,
            a DataFrame, a scipy sparse matrix, a networkx graph or a `Graph`.
        items: A table of items, as a path or a DataFrame: their titles, categories and features.
        options: How to read it. By default, everything is detected.
        user_links: Friendships or follows, as (user, user) rows in a file or a DataFrame.
        item_links: Tags, genres or series, as (item, tag) rows, likewise.
        report: Told what is being done, and of a download, the bytes so far and in all.
        **choices: Fields of `DataOptions`, such as `min_rating=4`.
    """
    options = replace(options or DataOptions(), **choices)
    loaded = _load_edges(source, items, options, report)
    graph, accounts = loaded.graph, []
    for links, attach in ((user_links, attach_friends), (item_links, attach_tags)):
        if links is not None:
            graph, rows = attach(graph, links, options)
            accounts.append(rows)
    if items is not None and graph.n_items > loaded.graph.n_items:  # they have titles too
        column = replace(options, items_id_column=loaded.choices["items_id_column"])
        labels: dict[str, Any]
        labels = {f"{role}_column": loaded.choices.get(f"{role}_column") for role in LABELS}
        table = read_item_table(items, options)
        labels = {k: v if v in table.columns else NO_COLUMN for k, v in labels.items()}
        graph, _ = attach_items(graph, table, "", replace(column, **labels), [])
    if options.tags_from:
        graph = tags_from_table(graph, options.tags_from, loaded.choices.get("category_column"))
    return replace(loaded, graph=graph, links=tuple(accounts))


def _load_edges(source: Any, items: Any, options: DataOptions, report: Advance) -> Loaded:
    if isinstance(source, str) and "\n" not in source and not os.path.isfile(source):  # noqa: PTH113
        if source in EXAMPLES:
            loaded = _load_graph(source, example(source), items, options)
            return replace(loaded, test=hidden_likes(source))
        if entry := find_entry(source):
            files = entry.fetch(lambda done, total: report("Downloading", done, total or None))
            return as_published(_load_edges(files[0], items, options, report), entry, files)
        if not os.path.exists(os.path.expanduser(source)):  # noqa: PTH110, PTH111
            names = ", ".join([*EXAMPLES, *catalogue()])
            raise InputError(f'There is no file "{source}". Data known by name: {names}.')
    if isinstance(source, Graph):
        return _load_graph("the graph", source, items, options)
    report("Reading", 0, None)
    table = read_table(source, options)
    report(f"Building the graph from {len(table.rows):,} rows", 0, None)
    with limits.bounded(table.name):
        return _load_table(table, items, options)


def as_published(loaded: Loaded, entry: Entry, files: list[Path]) -> Loaded:
    """Give what was read from a catalogue set's files its name, its credit and its test edges."""
    return replace(
        loaded,
        name=entry.name,
        notes=(f"{entry.title}: {entry.credit}. {entry.terms}", *loaded.notes),
        test=load_test(files[1], loaded) if entry.test else None,
    )


def load_test(source: Any, like: Loaded) -> Graph:
    """Read test edges by the options that read `like`.

    No degree filter applies, and the file need not have the ratings, times or titles of the first.
    """
    options = replace(like.options, min_degree=0, title_column=None, category_column=None)
    between = options.item_separator or like.choices.get("item_separator")
    options = replace(options, doubts="note", item_separator=between)
    is_lists = like.choices.get("format") == "adjacency"
    try:
        table = read_table(source, options)
    except ChoiceNeeded:
        if not is_lists:
            raise
        table = None
    if table is None or (is_lists and not table.named):  # lists of equal length look like a table
        table = read_table(source, replace(options, format="adjacency"))
    absent: dict[str, Any] = {
        option: None
        for option in ("rating_column", "quantity_column")
        if getattr(options, option) != NO_COLUMN
        and not find_column(table, getattr(options, option))
    }
    for option in RULES:
        rules = getattr(options, option)
        absent[option] = [r for r in rules if r == NO_COLUMN or find_column(table, r.split("=")[0])]
    if options.fill_down not in (ALL_ROWS, NO_COLUMN) and not find_column(table, options.fill_down):
        absent["fill_down"] = None
    options = replace(options, time_column=NO_COLUMN, **absent)
    if "rating" not in choose_columns(table, options, []):
        options = replace(options, min_rating=None)
    return _load_table(replace(table, items=None), None, options).graph


def _load_graph(name: str, graph: Graph, items: Any, options: DataOptions) -> Loaded:
    if items is None and options.changed().keys() <= {"split", "tags_from"}:
        return Loaded(name, graph, options, Account(graph.n_edges))
    table = replace(from_frame(name, graph_table(graph)), exact=True)
    loaded = _load_table(table, items, options)
    links = graph.friend_pairs(), graph.tag_pairs()
    linked = loaded.graph.with_links(*links, tag_kind=graph.links.tag_kind, grow=False)
    return replace(loaded, graph=linked)


def _load_table(table: Table, items: Any, options: DataOptions) -> Loaded:
    if table.rows.empty:
        raise InputError(f"{table.name} has no rows of data.")
    item_table = table.items if items is None else read_item_table(items, options)
    for_rows, for_items = _share_labels(table, item_table, options)
    notes = list(table.notes)
    roles = choose_columns(table, for_rows, notes)
    table, settled = tidy(table, roles, options, notes)
    graph, account = build_graph(table, roles, for_rows, notes)
    choices = table.layout | {f"{role}_column": column for role, column in roles.items()}
    choices |= settled
    if item_table is not None:
        notes += item_table.notes
        graph, used = attach_items(graph, item_table, roles["item"], for_items, notes)
        choices["items_id_column"] = used.pop("id")
        choices |= {f"{role}_column": column for role, column in used.items()}
    return Loaded(table.name, graph, options, account, choices, tuple(notes))


def _share_labels(
    table: Table, item_table: Table | None, options: DataOptions
) -> tuple[DataOptions, DataOptions]:
    """A chosen title or category column is the item table's, unless only the data has it."""
    for_rows = for_items = options
    for option in (f"{role}_column" for role in LABELS):
        wanted = getattr(options, option)
        if item_table is None or wanted in (None, NO_COLUMN):
            continue
        unused: dict[str, Any] = {option: NO_COLUMN}
        if find_column(item_table, wanted) or not find_column(table, wanted):
            for_rows = replace(for_rows, **unused)
        else:
            for_items = replace(for_items, **unused)
    return for_rows, for_items
