"""The most popular items, for everyone: the line that every other model has to beat.

ŷ_ui = d_i
"""

import torch
from torch import Tensor

from explorer.kernels.ranking import Scorer
from explorer.recommenders.base import Recommender


class Popularity(Recommender):
    needs_only_history = True

    def scorer(self) -> Scorer:
        degrees = self._degrees()
        return lambda users: degrees.expand(len(users), -1)

    def score_history(self, items: Tensor) -> Tensor:
        return self._degrees()

    def _degrees(self) -> Tensor:
        return torch.as_tensor(self.graph.item_degrees, dtype=torch.float32, device=self.device)
