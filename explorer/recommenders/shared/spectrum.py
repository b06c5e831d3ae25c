"""A low-pass filter on the graph, in closed form and at any size.

    N = D_u^−a R D_i^−b        G = NᵀN, scaled to a mean diagonal of 1        F = G (G + μI)⁻¹

F keeps a pattern of eigenvalue λ in the share λ/(λ+μ), and is EASE's solution before its diagonal
is removed. The strongest patterns get that share exactly. For the weak ones it is nearly a line,
c·λ, which takes two sparse products and no inverse:

    F ≈ c·G + V diag(λ/(λ+μ) − c·λ) Vᵀ
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch
from pydantic import BaseModel, Field
from scipy import sparse
from torch import Tensor, nn

from explorer.graph.graph import Graph
from explorer.kernels.dense import orthonormalised, row_products
from explorer.kernels.sparse import SparseRows, dense_on
from explorer.progress import SILENT, Progress
from explorer.recommenders.shared.signals import Signal, from_walk

RECENT_GRID = (1, 2, 4, 8, 16, 32, 64, 256, 1024)
_ROUNDS = 3
_PROBES = 16
_KEPT = 3

Decomposition = tuple[float, float, int]  # a, b and the number of patterns, which decide V and λ


class SpectrumSettings(BaseModel):
    user_damping: float = Field(ge=0, le=1, description="a: a user counts as degree^−a")
    item_damping: float = Field(ge=0, le=1, description="b: an item counts as degree^−b")
    ridge: float = Field(gt=0, description="μ: patterns weaker than this are mostly filtered out")
    popularity: float = Field(ge=-1, le=1, description="p: scores are multiplied by degree^p")
    patterns: int = Field(ge=0, le=4096, description="How many of the strongest are kept exactly")
    recent: float = Field(ge=0, description="h: an item with h newer ones counts a third; 0 is off")

    @property
    def decomposition(self) -> Decomposition:
        return self.user_damping, self.item_damping, self.patterns


# The dampings are tuned last, since each new pair of them takes a new decomposition.
SPECTRUM_GRID: dict[str, tuple[float, ...]] = {
    "recent": RECENT_GRID,
    "ridge": (3, 6, 12, 25, 50, 100, 300),
    "popularity": (-0.4, -0.3, -0.2, -0.1, 0, 0.1, 0.2),
    "item_damping": (0, 0.125, 0.25, 0.375, 0.5),
    "user_damping": (0, 0.25, 0.5),
}


class Spectrum(nn.Module):
    """G's strongest eigenvectors, which `fit` finds. Any ridge can then be applied for free."""

    def __init__(self, graph: Graph, key: Decomposition, device: torch.device) -> None:
        super().__init__()
        self.graph, self.device, self.key = graph, device, key
        a, b, patterns = key
        count = min(patterns, graph.n_users, graph.n_items)
        self.vectors = nn.Buffer(torch.zeros(graph.n_items, count, device=device))  # V
        self.values = nn.Buffer(torch.zeros(count, device=device))  # λ, strongest first
        self.rest = nn.Buffer(torch.zeros((), device=device))  # typical of the other eigenvalues
        by_user = _normalised(graph, a, b)
        self._by_item = by_user.T.tocsr()
        self._products = SparseRows.of(by_user, device), SparseRows.of(self._by_item, device)
        self._diagonal = torch.as_tensor(by_user.power(2).sum(0), device=device).float()

    @staticmethod
    def memory_needed(graph: Graph, settings: SpectrumSettings) -> float:
        return 24 * settings.patterns * (graph.n_users + graph.n_items) + 60 * graph.n_edges

    def fit(self, progress: Progress = SILENT) -> "Spectrum":
        """Find the eigenvectors by subspace iteration, from the same start for every seed."""
        to_users, to_items = self._products
        count, generator = len(self.values), torch.Generator().manual_seed(0)
        drawn = torch.randn(self.graph.n_items, count + _PROBES, generator=generator)
        basis, probes = drawn.to(self.device).split([count, _PROBES], 1)
        if count:
            for done in range(_ROUNDS):
                progress(done / _ROUNDS)
                basis = orthonormalised(to_items @ (to_users @ basis.contiguous()))
            basis = orthonormalised(basis)
            by_user = to_users @ basis.contiguous()
            values, turn = torch.linalg.eigh((by_user.T @ by_user).double())
            self.values.copy_(values.flip(0).clamp(min=0))
            self.vectors.copy_(row_products(basis, turn.flip(1).T.float()))
        by_user = to_users @ (probes - self.vectors @ (self.vectors.T @ probes))
        self.rest.copy_((to_items @ by_user).square().sum() / (by_user.square().sum() + 1e-3))
        return self

    def variants(self) -> Callable[[SpectrumSettings], "Spectrum"]:
        """Return a function from settings to their fitted spectrum. It caches the last few."""

        @lru_cache(_KEPT)
        def fitted(key: Decomposition) -> Spectrum:
            return self if key == self.key else Spectrum(self.graph, key, self.device).fit()

        return lambda settings: fitted(settings.decomposition)

    def signal(self, settings: SpectrumSettings) -> Signal:
        """r D_i^−b B D_i^(b+p), where B is F with each column divided by 1 − F_ii, as in EASE."""
        slope = 1 / (settings.ridge + float(self.rest))
        gains = self.values / (self.values + settings.ridge) - slope * self.values
        diagonal = slope * self._diagonal + self.vectors.square() @ gains
        degrees = np.maximum(self.graph.item_degrees, 1).astype(np.float32)
        before = sparse.diags_array(degrees**-settings.item_damping)
        after = degrees ** (settings.item_damping + settings.popularity)
        scale = torch.as_tensor(after, device=self.device) / (1 - diagonal).clamp(min=0.1)
        to_items, vectors, device = self._products[1], self.vectors, self.device

        def spread(histories: sparse.csr_array) -> Tensor:
            start = (histories @ before).tocsr()
            items = np.unique(start.indices)  # the first hop need only leave from these
            columns = dense_on(device, start[:, items].T.tocsr()) * slope
            scores = to_items @ (SparseRows.of(self._by_item[items].T.tocsr(), device) @ columns)
            if len(gains):
                patterns = (SparseRows.of(start, device) @ vectors) * gains
                scores.add_(row_products(vectors, patterns))
            return scores.mul_(scale[:, None]).T

        return from_walk(spread, self.graph, settings.recent)


def _normalised(graph: Graph, a: float, b: float) -> sparse.csr_array:
    """Return the matrix N."""
    users, items = graph.user_degrees[graph.users], graph.item_degrees[graph.items]
    weights = users ** -float(a) * items ** -float(b)
    weights *= np.sqrt(np.count_nonzero(graph.item_degrees) / np.square(weights).sum())
    return graph.matrix_of(weights.astype(np.float32))
