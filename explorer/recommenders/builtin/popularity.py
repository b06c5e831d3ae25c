"""The most popular items, for everyone: the line that every other model has to beat.

ŷ_ui = d_i
"""

from typing import ClassVar

from torch import Tensor

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.ranking import Ranking, Scorer, top_n_of_shared_scores
from explorer.recommenders.abilities import NEEDS_ONLY_HISTORY, SAME_FOR_ALL, Ability
from explorer.recommenders.base import Recommender


def most_popular(graph: Graph, users: Indices, n: int, known: Graph) -> Ranking:
    return top_n_of_shared_scores(graph.item_degrees, users, known.matrix, n, graph.item_tie_order)


class Popularity(Recommender):
    name = "popularity"
    abilities: ClassVar[tuple[Ability, ...]] = (NEEDS_ONLY_HISTORY, SAME_FOR_ALL)

    def scorer(self) -> Scorer:
        scores = self.floats(self.score_newcomer())
        return lambda users: scores.expand(len(users), -1)

    def score_history(self, items: Tensor) -> Tensor:
        return self.floats(self.score_newcomer())
