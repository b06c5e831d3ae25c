"""The terms that can name a region: its items' eras, genres and title words."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.maps.nodes import drawn

ERA, GENRE, DETAIL = range(3)

_WORD = re.compile(r"[^\W\d_]{3,}(?:['’]\w+)?|\S")
_STOP_WORD = re.compile("the|and|for|with|from|you|your|are|not|that|this|vol|volume|part|.?")
_NO_VALUE = ("", "other", "(no genres listed)")
_YEAR_IN_TITLE = r"\((1[5-9]\d\d|20\d\d)\)\s*$"
_LEAST_LOYALTY = 0.125  # 0.15 on a set of books, and 0.06 on MovieLens, whose genres lie all over


class Terms(NamedTuple):
    words: list[str]
    on: sparse.csr_array  # laid-out items × terms
    kinds: np.ndarray
    weights: np.ndarray  # between terms on the same items, the more exact one wins


@per_graph
def terms_of(graph: Graph) -> Terms:
    items = drawn(graph).core_items
    parts = []  # each is a kind, a weight, and a term or a list of them for each item
    for name, column in () if graph.item_table is None else graph.item_table.items():
        if name == "title" or pd.api.types.is_numeric_dtype(column):
            continue
        values = column.iloc[items].reset_index(drop=True).astype("str")
        if name == "category" or values.str.contains("|", regex=False).any():
            parts.append((GENRE, 1.0, values.str.split("|")))
        else:
            parts.append((DETAIL, 1.25, values))
    tags = graph.tag_matrix[items].tocoo()
    parts.append((GENRE, 1.0, pd.Series(graph.links.tag_ids[tags.col], tags.row)))
    if not has_telling_categories(graph):  # Beside telling categories, eras are only clutter.
        dated = years(graph).iloc[items].reset_index(drop=True).dropna()
        decades = dated.astype(int) // 10 * 10
        parts.append((ERA, 1.3, decades.map("{}s".format)))
        parts.append((ERA, 1.0, decades.map(_spans_of_two_decades)))
        parts.append((ERA, 0.6, decades.map(_later_turns)))
    words = pd.Series(list(map(_title_words, graph.titles[items].tolist())))
    parts += [(DETAIL, 1.0, words), (DETAIL, 1.25, words.map(_word_pairs))]
    found = pd.concat(
        pd.DataFrame({"word": lists.explode().astype("str"), "kind": kind, "weight": weight})
        for kind, weight, lists in parts
    ).dropna()
    found["word"] = found["word"].str.strip()
    found = found[~found["word"].str.lower().isin(_NO_VALUE)]
    codes = found["word"].str.lower().factorize()[0]
    first = found.iloc[np.unique(codes, return_index=True)[1]]
    on = sparse.csr_array((np.ones(len(codes)), (found.index, codes)), (len(items), len(first)))
    on.data[:] = 1
    kinds, weights = first["kind"].to_numpy(int), first["weight"].to_numpy(float)
    return Terms(first["word"].tolist(), on, kinds, weights)


def years(graph: Graph) -> pd.Series:
    """Each item's year, from a column of that name or a title such as "Heat (1995)", or NaN."""
    for name, column in () if graph.item_table is None else graph.item_table.items():
        if "year" in str(name).lower() and pd.api.types.is_numeric_dtype(column):
            numbers = pd.Series(column.to_numpy(float, na_value=np.nan))
            return numbers.where(numbers.between(1000, 2100))
    return pd.Series(graph.titles).str.extract(_YEAR_IN_TITLE)[0].astype(float)


@per_graph
def has_telling_categories(graph: Graph) -> bool:
    """Whether users keep to their categories enough for those to form the map's islands."""
    if graph.item_table is None or "category" not in graph.item_table:
        return False
    degrees = graph.user_degrees.astype(float)
    several = degrees > 1
    if drawn(graph).small or not several.any():
        return True
    codes = pd.factorize(graph.item_table["category"], use_na_sentinel=False)[0]
    categories = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    counts = graph.matrix @ categories
    # How often two items have the same category: those of one user, and any two.
    own = ((counts * counts).sum(1) - degrees)[several] / (degrees * (degrees - 1))[several]
    chance = np.sum((counts.sum(0) / graph.n_edges) ** 2)
    return bool(own.mean() - chance > _LEAST_LOYALTY * (1 - chance))


def _spans_of_two_decades(decade: int) -> list[str]:
    return [f"{first}s–{(first + 10) % 100:02}s" for first in (decade - 10, decade)]


def _later_turns(decade: int) -> list[str]:
    return [f"Pre-{turn}" for turn in range(max(decade + 10, 1900), 1990, 10)]


def _title_words(title: str) -> list[str]:
    """Stop words become "", so that the words around them do not form a pair."""
    return ["" if _STOP_WORD.fullmatch(word.lower()) else word for word in _WORD.findall(title)]


def _word_pairs(words: list[str]) -> list[str]:
    return [f"{one} {other}" for one, other in pairwise(words) if one and other]
