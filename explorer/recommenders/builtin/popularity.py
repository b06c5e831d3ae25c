"""The most popular items, for everyone: the line that every other model has to beat.

ŷ_ui = d_i
"""

from typing import ClassVar

import torch
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.ranking import Ranking, Scorer, top_n_of_shared_scores
from explorer.recommenders.abilities import NEEDS_ONLY_HISTORY, SAME_FOR_ALL, Ability
from explorer.recommenders.base import Recommender
from explorer.recommenders.cards import read_card


def most_popular(graph: Graph, users: Indices, n: int, known: Graph) -> Ranking:
    return top_n_of_shared_scores(graph.item_degrees, users, known.matrix, n, graph.item_tie_order)


class Popularity(Recommender):
    name = "popularity"
    card = read_card("popularity.toml")
    abilities: ClassVar[tuple[Ability, ...]] = (NEEDS_ONLY_HISTORY, SAME_FOR_ALL)

    def scorer(self) -> Scorer:
        degrees = self._degrees()
        return lambda users: degrees.expand(len(users), -1)

    def score_history(self, items: Tensor) -> Tensor:
        return self._degrees()

    def _degrees(self) -> Tensor:
        return torch.as_tensor(self.score_newcomer(), dtype=torch.float32, device=self.device)
