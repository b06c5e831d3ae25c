"""EASE (Steck, WWW 2019): the best linear map from a user's items to their other items.

P = (RᵀR + λI)⁻¹        B_ji = −P_ji / P_ii,  B_ii = 0        ŷ_u = r_u B
"""

import math

import torch
from pydantic import Field
from scipy import sparse
from torch import Tensor

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.kernels.devices import device_name
from explorer.kernels.ranking import Scorer, Watch
from explorer.kernels.sparse import SparseRows, dense_on
from explorer.recommenders.abilities import NEEDS_ONLY_HISTORY
from explorer.recommenders.base import Recommender
from explorer.recommenders.cards import read_card
from explorer.recommenders.settings import Settings

MOST_ITEMS = 20_000  # on a CPU, where the inverse then takes minutes
_BYTES_PER_PAIR = 12  # the matrix, its factor and its inverse
_SHARE_OF_CARD = 0.6  # a comparison also keeps its best trial
_ROWS_AT_ONCE = 1024
_FEW_USERS = 0.7  # for each item; with fewer, it is quicker to invert over the users
_GRAM_SHARE = 0.1  # of the time, roughly


class EASESettings(Settings):
    penalty: float = Field(gt=0, description="λ, on the squares of the item-to-item weights")


class EASE(Recommender):
    name = "ease"
    card = read_card("ease.toml")
    tunes = ("penalty",)
    settings_class = EASESettings
    settings: EASESettings
    abilities = (NEEDS_ONLY_HISTORY,)

    def __init__(self, graph: Graph, settings: EASESettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        weights = torch.zeros(graph.n_items, graph.n_items, device=device)
        self.weights = torch.nn.Parameter(weights, requires_grad=False)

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
        return super().memory_needed(graph, settings) + _BYTES_PER_PAIR * graph.n_items**2

    def prepare(self) -> None:
        by_user, inverse = self.graph.matrix, self.weights
        by_item = by_user.T.tocsr()
        if self.graph.n_users >= _FEW_USERS * self.graph.n_items:
            self._invert_gram(by_item, inverse)
        else:  # λP = I − Rᵀ (RRᵀ + λI)⁻¹ R, which takes only the users' smaller inverse
            of_users = inverse.new_empty(self.graph.n_users, self.graph.n_users)
            self._invert_gram(by_user, of_users)
            right = (SparseRows.of(by_item, self.device) @ of_users).T.contiguous()
            for rows in _blocks(len(inverse)):
                inverse[rows] = SparseRows.of(by_item[rows], self.device).times(right, -1)
                self.advance(1)
            inverse.diagonal().add_(1).clamp_(min=1e-7)
        inverse.div_(-inverse.diagonal()).diagonal().zero_()

    def _invert_gram(self, matrix: sparse.csr_array, gram: Tensor) -> None:
        """Fill `gram` with (M Mᵀ + λI)⁻¹."""
        columns = matrix.T.tocsr()
        for rows in _blocks(len(gram)):
            gram[rows] = dense_on(self.device, matrix[rows] @ columns)
            self.advance(_GRAM_SHARE * rows.start / len(gram))
        gram.diagonal().add_(self.settings.penalty)
        try:
            if self.device.type == "cpu":
                _invert(gram, lambda done: self.advance(_GRAM_SHARE + (1 - _GRAM_SHARE) * done))
            else:  # a card is done in seconds
                gram.copy_(torch.cholesky_inverse(torch.linalg.cholesky(gram)))
        except torch.linalg.LinAlgError as error:
            raise InputError("EASE cannot invert RᵀR + λI here. Raise the penalty.") from error

    def parameter_count(self) -> int:
        return self.weights.numel() - len(self.weights)

    def scorer(self) -> Scorer:
        matrix = self.graph.matrix
        return lambda users: SparseRows.of(matrix[users.cpu().numpy()], self.device) @ self.weights

    def score_history(self, items: Tensor) -> Tensor:
        return self.weights[items].sum(0)

    def history_shares(self, user: int, item: int) -> Tensor:
        return self.weights[self.graph.history(user).tolist(), item]


def _blocks(size: int) -> list[slice]:
    return [slice(a, min(a + _ROWS_AT_ONCE, size)) for a in range(0, size, _ROWS_AT_ONCE)]


def _invert(matrix: Tensor, watch: Watch) -> None:
    """Invert a positive definite matrix in place, in blocks, between which it can be stopped."""
    size = len(matrix)
    blocks = [(rows.start, rows.stop) for rows in _blocks(size)]
    for a, b in blocks:  # the lower triangle becomes L, with L Lᵀ = matrix
        column = matrix[a:, a:b] - matrix[a:, :a] @ matrix[a:b, :a].T
        matrix[a:b, a:b] = corner = torch.linalg.cholesky(column[: b - a])
        matrix[b:, a:b] = torch.linalg.solve_triangular(corner, column[b - a :].T, upper=False).T
        watch(b / size / 3)
    # From the last block back: P L is upper triangular, so P's columns follow from later ones.
    for a, b in reversed(blocks):
        corner = matrix[a:b, a:b].clone()
        below = torch.linalg.solve_triangular(corner, matrix[b:, a:b], upper=False, left=False)
        matrix[b:, a:b] = column = -(matrix[b:, b:] @ below)
        matrix[a:b, b:] = column.T
        matrix[a:b, a:b] = torch.cholesky_inverse(corner) - column.T @ below
        watch(1 / 3 + 2 / 3 * (1 - a / size) ** 3)
