"""What the directions of an embedding have learned, judged by the item table.

Training fixes no axes, so a taste is usually spread over many dimensions. A dot product is the
same in any perpendicular axes, so a score also splits exactly along axes turned to face the tastes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.explanation.layers import Vectors, unit_length
from explorer.graph.graph import Graph

FEWEST_ITEMS = 30  # with fewer, some direction matches any taste by chance
MOST_ITEMS = 50_000  # of more, an even sample fits the same directions
MOST_CATEGORIES = 8
WEAKEST_MATCH = 0.3
CHANCE_MARGIN = 1.4


@dataclass(frozen=True, eq=False)
class Tastes:
    names: list[str]
    directions: Vectors  # one row for each name; of unit length and mutually perpendicular
    matches: NDArray[np.floating]  # each taste's correlation with items' places on its direction
    of_dimensions: list[str]  # the taste that each raw dimension follows best, in words

    def split(self, user_vector: Vectors, item_vector: Vectors) -> list[tuple[str, float]]:
        """The two vectors' dot product, direction by direction."""
        shares = (self.directions @ user_vector) * (self.directions @ item_vector)
        labels = [f"{name} (r {r:.2f})" for name, r in zip(self.names, self.matches, strict=True)]
        terms = sorted(zip(labels, shares.tolist(), strict=True), key=lambda term: -term[1])
        return [*terms, ("All other directions", float(user_vector @ item_vector - shares.sum()))]


def learned_tastes(graph: Graph, item_vectors: Vectors) -> Tastes | None:
    """The item table's numbers and categories that the vectors follow, if they follow any."""
    sample = slice(None, None, graph.n_items // MOST_ITEMS + 1)
    traits, item_vectors = (
        _traits(graph).iloc[sample, : item_vectors.shape[1]],
        item_vectors[sample],
    )
    if traits.empty or graph.n_items < FEWEST_ITEMS:
        return None
    truth = _standardised(traits.to_numpy(float))
    # The perpendicular axes nearest to the directions in which each taste rises.
    left, _, right = np.linalg.svd(unit_length(truth @ item_vectors), full_matrices=False)
    directions = left @ right
    matches = (truth * _standardised(item_vectors @ directions.T)).sum(axis=1)
    # A direction that is fitted to n items in d dimensions matches about √(d/(d+n)) by chance.
    chance = np.sqrt(item_vectors.shape[1] / (item_vectors.shape[1] + len(item_vectors)))
    learned = matches >= max(WEAKEST_MATCH, CHANCE_MARGIN * chance)
    if not learned.any():
        return None
    raw = _standardised(item_vectors) @ truth.T
    of_dimensions = [
        f"{traits.columns[best]} (r {row[best]:+.2f})" if abs(row[best]) >= WEAKEST_MATCH else ""
        for row, best in zip(raw, np.abs(raw).argmax(axis=1), strict=True)
    ]
    return Tastes(
        list(traits.columns[learned]), directions[learned], matches[learned], of_dimensions
    )


def _traits(graph: Graph) -> pd.DataFrame:
    if graph.item_table is None:
        return pd.DataFrame()
    numbers = graph.item_table.select_dtypes("number").replace([np.inf, -np.inf], np.nan)
    traits = numbers.astype(float).fillna(numbers.mean()).fillna(0)
    if graph.categories is not None:
        for category in graph.categories.value_counts().index[:MOST_CATEGORIES]:
            traits[category] = graph.categories == category
    return traits


def _standardised(columns: NDArray[np.floating]) -> Vectors:
    """Each column as a row, such that the dot product of two rows is their correlation."""
    return unit_length((columns - columns.mean(axis=0)).T)
