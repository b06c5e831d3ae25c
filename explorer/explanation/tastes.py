"""A score, split along the directions of the embedding that follow columns of the item table.

Training fixes no axes, so a taste is usually spread over many dimensions. A dot product is the
same in any perpendicular axes, so a score also splits exactly along axes turned to face the tastes.
"""

import numpy as np
import pandas as pd

from explorer.explanation.layers import Floats, Vectors, unit_length
from explorer.graph.graph import Graph

FEWEST_ITEMS = 30  # with fewer, some direction matches any taste by chance
MOST_ITEMS = 50_000  # of more, an even sample fits the same directions
MOST_CATEGORIES = 8
WEAKEST_MATCH = 0.3
CHANCE_MARGIN = 1.4


def split_by_taste(
    graph: Graph, item_vectors: Vectors, user_vector: Floats, item: int
) -> dict[str, float] | None:
    """Each taste is named with r, its correlation with its direction. None if none is learned."""
    sample = slice(None, None, graph.n_items // MOST_ITEMS + 1)
    vectors = item_vectors[sample]
    count, dimensions = vectors.shape
    traits = _traits(graph).iloc[sample, :dimensions]
    if traits.empty or graph.n_items < FEWEST_ITEMS:
        return None
    truth = _standardised(traits.to_numpy(float))
    # These are the perpendicular axes nearest to the directions in which each taste rises.
    left, _, right = np.linalg.svd(unit_length(truth @ vectors), full_matrices=False)
    directions = left @ right
    matches = (truth * _standardised(vectors @ directions.T)).sum(axis=1)
    # A direction that is fitted to n items in d dimensions matches about √(d/(d+n)) by chance.
    least = max(WEAKEST_MATCH, CHANCE_MARGIN * np.sqrt(dimensions / (dimensions + count)))
    shares = (directions @ user_vector) * (directions @ item_vectors[item])
    terms = {
        f"{traits.columns[taste]} (r {matches[taste]:.2f})": float(shares[taste])
        for taste in np.argsort(-shares)
        if matches[taste] >= least
    }
    rest = float(user_vector @ item_vectors[item]) - sum(terms.values())
    return terms | {"All other directions": rest} if terms else None


def _traits(graph: Graph) -> pd.DataFrame:
    if graph.item_table is None:
        return pd.DataFrame()
    numbers = graph.item_table.select_dtypes("number").replace([np.inf, -np.inf], np.nan)
    traits = numbers.astype(float).fillna(numbers.mean()).fillna(0)
    if graph.categories is not None:
        for category in graph.categories.value_counts().index[:MOST_CATEGORIES]:
            traits[category] = graph.categories == category
    return traits


def _standardised(columns: Floats) -> Vectors:
    """Turn columns into rows whose dot products are their correlations."""
    return unit_length((columns - columns.mean(axis=0)).T)
