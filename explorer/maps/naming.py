"""Names for regions, from their items' categories, labels and title words, or best-known item."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.maps.nodes import drawn
from explorer.theme import shorten

_WORD = re.compile(r"[^\W\d_]{3,}(?:['’]\w+)?|\S")
_EMPTY_WORD = re.compile("the|and|for|with|from|you|your|are|not|that|this|vol|volume|part|.?")
_FEWEST = 3  # items with a term, in a region that it names
# A term must be on this share of a region's items, and this many times as often as elsewhere.
_CATEGORY, _DETAIL = (0.33, 1.5), (0.2, 4.0)


class _Terms(NamedTuple):
    words: list[str]
    on: sparse.csr_array  # drawn items × terms
    shares: np.ndarray  # of all drawn items
    is_category: np.ndarray
    weights: np.ndarray  # between terms on the same items, the fuller one wins


def name_regions(graph: Graph, of_item: np.ndarray, count: int) -> list[str]:
    """A different name for each region, from 0 to `count` − 1. `of_item` has each item's."""
    terms, items = _terms(graph), drawn(graph).items
    order = _by_popularity(graph)
    order = order[np.argsort(of_item[order], kind="stable")]
    starts = np.searchsorted(of_item[order], np.arange(count + 1))
    members = order[: starts[-1]]
    shape = count, len(items)
    counts = sparse.csr_array((np.ones(len(members)), members, starts), shape) @ terms.on
    categories: list[str] = []
    details: list[str] = []
    for region, (start, end) in enumerate(pairwise(counts.indptr)):
        found, times = counts.indices[start:end], counts.data[start:end]
        shares = times / (starts[region + 1] - starts[region])
        lifts = shares / terms.shares[found]
        scores = shares * np.log(lifts) * terms.weights[found] * (times >= _FEWEST)
        kinds = terms.is_category[found]
        for names, kind, (share, lift) in (
            (categories, kinds, _CATEGORY),
            (details, ~kinds, _DETAIL),
        ):
            fitting = scores * (kind & (shares >= share) & (lifts >= lift))
            names.append(terms.words[found[fitting.argmax()]] if fitting.any() else "")
    names = []
    for category, detail, (start, end) in zip(categories, details, pairwise(starts), strict=True):
        best_known, typical = items[members[[start, (start + end) // 2]]]
        if detail.lower() in category.lower():
            detail = ""
        name = " · ".join(filter(None, (category, detail)))
        if not graph.item_degrees[typical]:
            name = "No training edge"
        elif not name or name in names:
            name = " · ".join(filter(None, (category or detail, _brief(graph, best_known))))
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def _brief(graph: Graph, item: int) -> str:
    title = graph.titles[item]
    if title == graph.item_ids[item] and any(map(str.isdigit, title)):
        return f"around {shorten(title, 14)}"
    return shorten(re.split(r" \(|: ", title)[0] or title, 24)


@per_graph
def _by_popularity(graph: Graph) -> np.ndarray:
    return np.argsort(-graph.item_degrees[drawn(graph).items], kind="stable")


@per_graph
def _terms(graph: Graph) -> _Terms:
    items = drawn(graph).items
    titles = graph.titles[items].tolist()
    parts = [(pd.Series(list(map(_title_terms, titles)), dtype=object).explode(), "title")]
    for name, column in () if graph.item_table is None else graph.item_table.items():
        if name != "title" and not pd.api.types.is_numeric_dtype(column):
            values = column.iloc[items].reset_index(drop=True).astype("str")
            parts.append((values if name == "category" else values.str.split("|").explode(), name))
    found = pd.concat(
        pd.DataFrame({"word": part.astype("str"), "category": name == "category"})
        for part, name in parts
    ).dropna()
    keys = found["word"].str.lower()
    # A tag that is also a category says nothing new, and nor does "Other".
    known = keys.isin(keys[found["category"]]) & ~found["category"]
    usable = ~(known | keys.isin(["", "other"])).to_numpy()
    found, codes = found[usable], keys[usable].factorize()[0]
    first = found.iloc[np.unique(codes, return_index=True)[1]]
    on = sparse.csr_array((np.ones(len(codes)), (found.index, codes)), (len(items), len(first)))
    on.data[:] = 1
    words = [shorten(word[0].upper() + word[1:], 24) for word in first["word"].tolist()]
    weights = np.array([1.25 if " " in word else 1.0 for word in words])
    return _Terms(words, on, on.sum(0) / len(items), first["category"].to_numpy(bool), weights)


def _title_terms(title: str) -> list[str]:
    """Its words, and each two that stand together."""
    words = ["" if _EMPTY_WORD.fullmatch(word.lower()) else word for word in _WORD.findall(title)]
    return [*filter(None, words), *(f"{a} {b}" for a, b in pairwise(words) if a and b)]
