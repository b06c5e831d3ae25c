"""EASE (Steck, WWW 2019): the best linear map from a user's items to their other items.

P = (RᵀR + λI)⁻¹        B_ji = −P_ji / P_ii,  B_ii = 0        ŷ_u = r_u B

With few users, only their smaller inverse is taken, and B is never written out. Off its diagonal,
it is RᵀW, where W is (RRᵀ + λI)⁻¹ R with column i divided by λP_ii. Then ŷ_u = r_u − λ W_u.
"""

import math

import torch
from pydantic import Field
from scipy import sparse
from torch import Tensor

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.devices import device_name
from explorer.kernels.ranking import Scorer
from explorer.kernels.sparse import SparseRows, dense_on
from explorer.progress import Progress
from explorer.recommenders.abilities import NEEDS_ONLY_HISTORY
from explorer.recommenders.base import Recommender
from explorer.recommenders.settings import Settings

MOST_ITEMS = 20_000  # Beyond this, the inverse takes a CPU minutes.
_BYTES_PER_PAIR = 12  # for the matrix, and for room to invert it
_SHARE_OF_CARD = 0.6  # other models and other programs use the card too
_ROWS_AT_ONCE = 1024
_FEW_USERS = 0.7  # With fewer users per item than this, inverting over the users is quicker.
_GRAM_SHARE = 0.1  # the rough share of the time that building the Gram matrix takes


class EASESettings(Settings):
    penalty: float = Field(gt=0, description="λ, on the squares of the item-to-item weights")


class EASE(Recommender):
    name = "ease"
    tunes = ("penalty",)
    settings: EASESettings
    abilities = (NEEDS_ONLY_HISTORY,)

    def __init__(self, graph: Graph, settings: EASESettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        self._lay_out(_rows_kept(graph))
        self.register_load_state_dict_pre_hook(_as_stored)

    def _lay_out(self, rows: int) -> None:
        """Make room for B if there is a row for each item, and otherwise for W."""
        weights = torch.zeros(rows, self.graph.n_items, device=self.device)
        self.weights = torch.nn.Parameter(weights, requires_grad=False)
        self._by_users = rows != self.graph.n_items

    @classmethod
    def why_too_large(cls, graph: Graph, device: torch.device) -> str | None:
        most = MOST_ITEMS
        if device.type == "cuda":
            memory = torch.cuda.get_device_properties(device).total_memory
            most = int(math.sqrt(_SHARE_OF_CARD * memory / _BYTES_PER_PAIR)) // 1000 * 1000
        if graph.n_items <= most:
            return None
        return (
            f"EASE inverts a dense item-by-item matrix, so on the {device_name(device)} it takes "
            f"up to {most:,} items, and this graph has {graph.n_items:,}. Raise the minimum "
            "degree, or choose ItemKNN."
        )

    @classmethod
    def memory_needed(cls, graph: Graph, settings: Settings) -> float:
        pairs = _rows_kept(graph) * graph.n_items
        return super().memory_needed(graph, settings) + _BYTES_PER_PAIR * pairs

    def prepare(self) -> None:
        by_user, weights = self.graph.matrix, self.weights
        by_item = by_user.T.tocsr()
        if not self._by_users:
            self._invert_gram(by_item, weights)
            weights.div_(-weights.diagonal()).diagonal().zero_()
            return
        inverse = weights.new_empty(len(weights), len(weights))
        diagonal = torch.ones_like(weights[0])
        self._invert_gram(by_user, inverse)
        to_items = SparseRows.of(by_item, self.device)
        for rows in _blocks(len(weights)):
            weights[rows] = (to_items @ inverse[:, rows].contiguous()).T
            diagonal -= dense_on(self.device, by_user[rows]).mul_(weights[rows]).sum(0)
            self.advance(1)
        weights.div_(diagonal.clamp_(min=1e-7))

    def _invert_gram(self, matrix: sparse.csr_array, gram: Tensor) -> None:
        """Fill `gram` with (M Mᵀ + λI)⁻¹."""
        columns = matrix.T.tocsr()
        for rows in _blocks(len(gram)):
            gram[rows] = dense_on(self.device, matrix[rows] @ columns)
            self.advance(_GRAM_SHARE * rows.start / len(gram))
        gram.diagonal().add_(self.settings.penalty)
        try:
            _invert(gram, self.progress.part(start=_GRAM_SHARE))
        except torch.linalg.LinAlgError as error:
            raise InputError("EASE cannot invert RᵀR + λI here. Raise the penalty.") from error

    def parameter_count(self) -> int:
        return self.graph.n_items * (self.graph.n_items - 1)

    def scorer(self) -> Scorer:
        def scores(users: Tensor) -> Tensor:
            histories = self.graph.matrix[users.cpu().numpy()]
            if not self._by_users:
                return SparseRows.of(histories, self.device) @ self.weights
            own = dense_on(self.device, histories)
            return own.sub_(self.weights[users], alpha=self.settings.penalty)

        return scores

    def score_history(self, items: Tensor) -> Tensor:
        return self._rows_of_b(items.cpu().numpy()).sum(0)

    def history_shares(self, user: int, item: int) -> Tensor:
        return self._rows_of_b(self.graph.history(user))[:, item].clone()

    def _rows_of_b(self, items: Indices) -> Tensor:
        places = torch.as_tensor(items, dtype=torch.int64, device=self.device)
        if not self._by_users:
            return self.weights[places]
        rows = SparseRows.of(self.graph.matrix[:, items].T.tocsr(), self.device) @ self.weights
        return rows.scatter_(1, places[:, None], 0)


def _rows_kept(graph: Graph) -> int:
    return graph.n_users if graph.n_users < _FEW_USERS * graph.n_items else graph.n_items


def _as_stored(model: EASE, state: dict[str, Tensor], *_: object) -> None:
    """A run of format 1 always holds B."""
    if len(state["weights"]) == model.graph.n_items != len(model.weights):
        model._lay_out(model.graph.n_items)


def _blocks(size: int) -> list[slice]:
    return [slice(a, min(a + _ROWS_AT_ONCE, size)) for a in range(0, size, _ROWS_AT_ONCE)]


def _invert(matrix: Tensor, progress: Progress) -> None:
    """Invert a positive definite matrix in place, in blocks, between which it can be stopped."""
    size = len(matrix)
    blocks = [(rows.start, rows.stop) for rows in _blocks(size)]
    for a, b in blocks:  # the lower triangle becomes L, with L Lᵀ = matrix
        column = matrix[a:, a:b] - matrix[a:, :a] @ matrix[a:b, :a].T
        matrix[a:b, a:b] = corner = torch.linalg.cholesky(column[: b - a])
        matrix[b:, a:b] = torch.linalg.solve_triangular(corner, column[b - a :].T, upper=False).T
        progress(b / size / 3)
    # From the last block back: P L is upper triangular, so P's columns follow from later ones.
    for a, b in reversed(blocks):
        corner = matrix[a:b, a:b].clone()
        below = torch.linalg.solve_triangular(corner, matrix[b:, a:b], upper=False, left=False)
        matrix[b:, a:b] = column = -(matrix[b:, b:] @ below)
        matrix[a:b, b:] = column.T
        matrix[a:b, a:b] = torch.cholesky_inverse(corner) - column.T @ below
        progress(1 / 3 + 2 / 3 * (1 - a / size) ** 3)
