"""Which items may be offered. Filters narrow the catalogue before the top N is taken."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.errors import InputError, note
from explorer.formats.files import File
from explorer.formats.id_lists import read_ids
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices, find, some_of

Ids = object | Iterable[object]  # one id, or several


def offered_items(
    graph: Graph, exclude: Ids = None, only: Ids = None, category: Ids = None
) -> Indices:
    """The items that pass every filter, in tie order. A `Path` or a `File` is a file of ids."""
    if exclude is None and only is None and category is None:
        return graph.item_tie_order
    passing = np.full(graph.n_items, only is None)
    if only is not None:
        passing[known_items(graph, only, "to offer")] = True
    if category is not None:
        passing &= _in_categories(graph, [str(name) for name in listed(category)])
    if exclude is not None:
        passing[known_items(graph, exclude, "to exclude")] = False
    if not passing.any():
        raise InputError("No item passes the filters, so there is nothing to offer.")
    return graph.item_tie_order[passing[graph.item_tie_order]]


def known_items(graph: Graph, ids: Ids, role: str) -> Indices:
    """The distinct items among `ids`, in their order. The others are skipped, with a note."""
    wanted: list[object] = []
    for each in [ids] if _is_table(ids) else listed(ids):
        if isinstance(ids, str) and ids not in graph.item_ids and _names_a_file(ids):
            each = Path(ids)
        wanted += read_ids(each, graph.item_ids) if _is_table(each) else [each]
    items = find(graph.item_ids, wanted)
    if unknown := [each for each, item in zip(wanted, items, strict=True) if item < 0]:
        note(f"Skipped, as the run has no such item {role}: {some_of(unknown)}.")
    return pd.unique(items[items >= 0])


def _is_table(source: object) -> bool:
    return isinstance(source, Path | File) or hasattr(source, "columns")


def _names_a_file(text: str) -> bool:
    """A misspelt file must not pass for an unknown item, which is only skipped."""
    return os.path.isfile(text) or text.lower().endswith((".txt", ".csv", ".xlsx"))  # noqa: PTH113


def listed(ids: Ids) -> list[object]:
    return list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]


def categories_of(graph: Graph) -> list[str]:
    """Every name that a filter by category takes."""
    return sorted(set().union(*_tags(graph)[1]))


def _in_categories(graph: Graph, names: list[str]) -> NDArray[np.bool_]:
    codes, tags = _tags(graph)
    known = set().union(*tags)
    if not known:
        raise InputError("These items have no categories. Train with an item table that has some.")
    wanted = set()
    for name in names:
        alike = {each for each in known if each.casefold() == name.strip().casefold()}
        if not alike:
            raise InputError(
                f'No item has the category "{name}". There are {some_of(sorted(known), 20)}.'
            )
        wanted |= {name} & alike or alike
    return np.array([*(not wanted.isdisjoint(each) for each in tags), False])[codes]


def _tags(graph: Graph) -> tuple[Indices, list[list[str]]]:
    """Return each item's index into the distinct sets of categories (or -1), and those sets."""
    table = pd.DataFrame() if graph.item_table is None else graph.item_table
    column = next((table[name] for name in ("tags", "category") if name in table), pd.Series())
    codes, distinct = pd.factorize(column)
    return codes, [[tag.strip() for tag in str(each).split("|")] for each in distinct.tolist()]
