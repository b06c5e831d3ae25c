"""Finding items by a few words of their titles."""

import numpy as np
import pandas as pd

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices

_ACCENTS = "[\u0300-\u036f]"


@per_graph
def search_items(graph: Graph, text: str) -> Indices:
    """The item with this id, and those whose titles hold all of the words, in any order.

    Whole titles come first, then titles that begin with the text, each with the most popular first.
    """
    titles, (wanted,) = _plain_titles(graph), _plain(pd.Index([text.strip()]))
    matches = np.ones(graph.n_items, bool)
    for word in wanted.split():
        matches &= titles.str.contains(word, regex=False)
    is_exact = (graph.item_ids == text.strip()) | (titles == wanted)
    items = np.flatnonzero(matches | is_exact)
    begins = titles[items].str.startswith(wanted)
    return items[np.lexsort((-graph.item_degrees[items], ~begins, ~is_exact[items]))]


@per_graph
def _plain_titles(graph: Graph) -> pd.Index:
    return _plain(graph.titles)


def _plain(texts: pd.Index) -> pd.Index:
    return texts.str.normalize("NFKD").str.replace(_ACCENTS, "", regex=True).str.lower()
