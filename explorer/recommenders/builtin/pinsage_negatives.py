"""PinSage's negatives: random items that a block of rows shares, and ever more hard ones.

Hard negatives are either of middling personalised PageRank from the query item, as in the paper,
or the user's top unseen items at an earlier checkpoint.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from explorer.kernels.pairs import pair_scores
from explorer.kernels.ranking import NO_ITEM
from explorer.kernels.sampling import Weighted
from explorer.kernels.sums import take_rows
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.shared.walks import Walks

_ROWS_PER_BLOCK = 64
_STAGES = 5  # each adds one hard negative to every row
_CANDIDATES = 32
# The paper's hard negatives rank 2,000 to 5,000. In a smaller catalogue they rank 2% to 5% down,
# or as far as the walks reach.
_LAST_RANK, _LAST_SHARE, _FIRST_OF_LAST = 5000, 0.05, 0.4


class SharedNegatives:
    def __init__(self, model: GradientRecommender, walks: Walks) -> None:
        self._settings, self._device, self._walks = model.settings, model.device, walks
        self._batches, self._generator = model.batches, model.generator
        exponent = 0 if self._settings.sampler == "uniform" else self._settings.popularity_exponent
        self._items = Weighted(model.graph.item_degrees.astype(float) ** exponent, model.device)

    def scores(
        self, asking: Tensor, items: Tensor, users: Tensor, queries: Tensor, progress: float
    ) -> Tensor:
        """Each row's scores for its negatives. `asking` holds the vectors of the `queries`."""
        rows, blocks = len(asking), -(-len(asking) // _ROWS_PER_BLOCK)
        drawn = self._items.draw((blocks * self._settings.negatives,), self._generator)
        keys = take_rows(items, drawn).unflatten(0, (blocks, -1))
        padded = torch.nn.functional.pad(asking, (0, 0, 0, -rows % _ROWS_PER_BLOCK))
        shared = (padded.unflatten(0, (blocks, -1)) @ keys.mT).flatten(0, 1)[:rows]
        hard = self.hard(users, queries, progress)
        if hard is None:
            return shared
        scores = pair_scores(asking, items, hard.clamp(min=0))
        return torch.cat([shared, scores.masked_fill(hard == NO_ITEM, -torch.inf)], 1)

    def hard(self, users: Tensor, queries: Tensor, progress: float) -> Tensor | None:
        """Each row's hard negatives, with NO_ITEM in place of one that the user has."""
        count = int(progress * _STAGES)
        if count and self._settings.sampler == "pagerank":
            candidates, rows = self._middling, queries
        elif count and self._batches.hard_items is not None:
            candidates, rows = self._batches.hard_items, users[:, None]
        else:
            return None
        picks = torch.randint(
            candidates.shape[1], (len(rows), count), device=self._device, generator=self._generator
        )
        hard = candidates[rows, picks]
        return hard.masked_fill(self._batches.edges.contains(users[:, None], hard), NO_ITEM)

    @cached_property
    def _middling(self) -> Tensor:
        last = min(_LAST_RANK, _LAST_SHARE * self._walks.graph.n_items)
        spread = np.linspace(_FIRST_OF_LAST, 1, _CANDIDATES, endpoint=False)
        blocks = []
        for _, items, visits in self._walks.ranked():
            reached = (visits > 0).sum(1, keepdims=True)
            ranks = np.minimum(reached, max(last, _CANDIDATES)) * spread
            blocks.append(np.take_along_axis(items, ranks.astype(int), 1))
        return torch.as_tensor(np.vstack(blocks), device=self._device)
