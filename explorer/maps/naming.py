"""Names for regions, such as "1990s Comedy · Clueless": what sets each apart, and an example."""

import re
from itertools import pairwise

import numpy as np

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.maps.nodes import drawn
from explorer.maps.terms import DETAIL, ERA, GENRE, Terms, has_telling_categories, terms_of
from explorer.theme import shorten

_LONGEST = 26  # letters
_FEWEST = 3  # A term names a region only if this many of its items have it.
# By kind: a term must be on this share of a region's items, and this many times as often as usual.
_LEAST_SHARE = np.array([0.5, 0.3, 0.2])
_LEAST_LIFT = np.array([1.3, 1.3, 4.0])


def name_regions(graph: Graph, of_item: np.ndarray, count: int) -> list[str]:
    """A different name for each of `count` regions. `of_item` has each laid-out item's region."""
    terms, items = terms_of(graph), drawn(graph).core_items
    order = np.lexsort((-graph.item_degrees[items], of_item))
    on, usual = terms.on[order], terms.on.sum(0) / len(items)
    names: list[str] = []
    for start, end in pairwise(np.searchsorted(of_item[order], np.arange(count + 1))):
        held = on.indices[on.indptr[start] : on.indptr[end]]
        chosen = _most_telling(terms, usual, held, end - start)
        era, genre, detail = (
            _label(graph, terms.words[chosen[kind]]) if kind in chosen else ""
            for kind in (ERA, GENRE, DETAIL)
        )
        heading = f"{era} {genre}".strip()
        if detail.lower() in genre.lower():
            detail = ""
        name = _lines(heading, detail)
        if name in names or not (detail or (genre and has_telling_categories(graph))):
            # The example is the most popular item of those that the heading is truest of.
            holders = np.repeat(np.arange(start, end), np.diff(on.indptr[start : end + 1]))
            fits = np.bincount(holders, np.isin(held, list(chosen.values())), end)[start:]
            name = _lines(heading or detail, _title(graph, items[order[start + fits.argmax()]]))
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def _most_telling(terms: Terms, usual: np.ndarray, held: Indices, size: int) -> dict[int, int]:
    """The best term of each kind that has one. `held` lists the terms of a region's items."""
    found, times = np.unique(held, return_counts=True)
    kinds, shares = terms.kinds[found], times / size
    lifts = shares / usual[found]
    fits = (times >= _FEWEST) & (shares >= _LEAST_SHARE[kinds]) & (lifts >= _LEAST_LIFT[kinds])
    scores = fits * shares * np.log(lifts) * terms.weights[found]
    return {kind: found[np.argmax(scores * (kinds == kind))] for kind in set(kinds[fits].tolist())}


def _lines(*lines: str) -> str:
    return " · ".join(filter(None, lines))


def _title(graph: Graph, item: int) -> str:
    title = graph.titles[item]
    if title == graph.item_ids[item] and any(map(str.isdigit, title)):
        return f"around {shorten(title, 14)}"
    title = title.split(" (")[0] or title
    if len(title) > _LONGEST:
        title = title.split(": ")[0]
    return _label(graph, re.sub(r"(.+), (The|An?)$", r"\2 \1", title))


def _label(graph: Graph, text: str) -> str:
    """Shorten the text for the map, between words if possible."""
    if _is_in_capitals(graph) and text.isupper():
        text = text.lower()
    if len(text) > _LONGEST:
        text = text[:_LONGEST].rsplit(" ", 1)[0] + "…"
    return text[:1].upper() + text[1:]


@per_graph
def _is_in_capitals(graph: Graph) -> bool:
    """Whether most titles are in capitals. If only a few are, such as AC/DC, they stay so."""
    return bool(np.mean([title.isupper() and " " in title for title in graph.titles[:500]]) > 0.5)
