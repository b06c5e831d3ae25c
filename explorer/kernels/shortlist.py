"""Finding the few items that can be in a top N from bfloat16 scores, to rescore them in float32.

The rounding error has a bound, so no item of the true top N is ever missed.
"""

import numpy as np
import torch
from torch import Tensor
from torch.linalg import vector_norm

from explorer.kernels.pairs import pair_scores

_LONGEST = 8  # times N; past this, rescoring saves nothing
_SCORE_ROUNDING, _SUM_ROUNDING = 2.0**-8, 2.0**-23


class Shortlist:
    def __init__(self, items: Tensor) -> None:
        self._items = items
        self._longest = vector_norm(items, dim=1).max()
        self._most_lost = vector_norm(items - items.bfloat16(), dim=1).max()

    def rescored(self, users: Tensor, rough: Tensor, n: int) -> tuple[Tensor, Tensor, np.ndarray]:
        """Each user's candidate columns in order, their exact scores, and whether the list holds.

        `rough` is panel × user × column. Rows are padded with scores of -inf.
        """
        _, height, width = rough.shape
        # As integers, positive floats keep their order, and are compared several times faster.
        bits = rough.view(torch.int16)
        maxima = bits.amax(0).numpy()
        nth = torch.from_numpy(np.partition(maxima, -n, axis=1)[:, -n]).view(torch.bfloat16)
        floor = nth * torch.full((height,), 1 - 2 * _SCORE_ROUNDING) - 2 * self._error(users)
        floor_bits = (floor.view(torch.int32) >> 16).short().numpy()  # rounded towards zero
        reached = maxima >= floor_bits[:, None]
        holds = (floor > 0).numpy() & (reached.sum(1) <= _LONGEST * n)
        reached[~holds] = False

        cells = np.flatnonzero(reached)
        stacks = bits.flatten(1).gather(1, torch.from_numpy(cells).expand(len(bits), -1)).numpy()
        panel, which = np.divmod(np.flatnonzero(stacks >= floor_bits[cells // width]), len(cells))
        rows, columns = np.divmod(cells[which], width)
        rows, columns = np.divmod(np.sort(rows << 32 | panel * width + columns), 1 << 32)
        places = np.arange(len(rows)) - rows.searchsorted(np.arange(height))[rows]
        table = np.full((height, places.max(initial=n) + 1), -1)
        table[rows, places] = columns
        chosen = torch.from_numpy(table)
        scores = pair_scores(users, self._items, chosen.clamp(min=0))
        return chosen, scores.masked_fill_(chosen < 0, -torch.inf), holds

    def _error(self, users: Tensor) -> Tensor:
        """By Cauchy-Schwarz, the most that rounding both vectors can move a user's score."""
        lost, lengths = vector_norm(users - users.bfloat16(), dim=1), vector_norm(users, dim=1)
        in_sums = users.shape[1] * _SUM_ROUNDING * self._longest
        return lost * self._longest + (lengths + lost) * (self._most_lost + in_sums)
