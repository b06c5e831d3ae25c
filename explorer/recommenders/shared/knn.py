"""What UserKNN and ItemKNN share: each row's nearest rows, by cosine."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from pydantic import Field
from scipy import sparse
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.graph.limits import require_memory
from explorer.kernels.sparse import dense_on
from explorer.progress import SILENT, Progress
from explorer.recommenders.base import Recommender
from explorer.recommenders.settings import Settings

_PRODUCTS_AT_ONCE, _MOST_THREADS = 1 << 22, 8


class KNNSettings(Settings):
    neighbours: int = Field(ge=1, le=5000, description="How many of the most similar are kept")


class KNN(Recommender):
    """The sparse products run on the CPU, whatever the device; ranking runs on the device."""

    settings: KNNSettings
    tunes = ("neighbours",)

    def __init__(self, graph: Graph, settings: KNNSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        count = self.rows(graph).shape[0]
        shape = (count, min(settings.neighbours, count))
        self.neighbours = torch.nn.Buffer(torch.zeros(shape, dtype=torch.int32, device=device))
        self.similarities = torch.nn.Buffer(torch.zeros(shape, device=device))

    @staticmethod
    def rows(graph: Graph) -> sparse.csr_array:
        """Return the matrix whose rows are compared, which is R or Rᵀ."""
        raise NotImplementedError

    @classmethod
    def memory_needed(cls, graph: Graph, settings: KNNSettings) -> float:
        count = cls.rows(graph).shape[0]
        return super().memory_needed(graph, settings) + 32 * count * min(settings.neighbours, count)

    def prepare(self) -> None:
        needed = self.memory_needed(self.graph, self.settings)
        require_memory(needed, "Finding the neighbours", "Lower the number of neighbours.")
        rows, count = self.rows(self.graph), self.neighbours.shape[1]
        neighbours, similarities = nearest_rows(rows, count, self.progress)
        self.neighbours.copy_(torch.from_numpy(neighbours))
        self.similarities.copy_(torch.from_numpy(similarities))

    def similarity(self) -> sparse.csr_array:
        """Return the matrix S, in which each row holds the cosines of its nearest neighbours."""
        values = self.similarities.cpu().numpy()
        kept = values > 0
        starts = np.r_[0, kept.sum(1).cumsum()]
        columns = self.neighbours.cpu().numpy()[kept]
        return sparse.csr_array((values[kept], columns, starts), (len(values), len(values)))


def product_scorer(left: sparse.csr_array, right: sparse.csr_array) -> Callable[[Tensor], Tensor]:
    return lambda rows: dense_on(rows.device, left[rows.cpu().numpy()] @ right)


def nearest_rows(
    matrix: sparse.csr_array, count: int, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's most similar other rows, and their cosines, padded with cosines of 0."""
    unit = unit_length(matrix)
    columns = unit.T.tocsr()
    neighbours = np.zeros((matrix.shape[0], count), np.int32)
    cosines = np.zeros(neighbours.shape, np.float32)
    # Blocks are cut to equal work, as one row that meets a hub costs as much as thousands.
    work = np.cumsum(matrix @ np.diff(columns.indptr).astype(float)) // _PRODUCTS_AT_ONCE

    def search(rows: np.ndarray) -> None:
        block = unit[rows] @ columns
        for row, first, last in zip(rows, block.indptr, block.indptr[1:], strict=False):
            others, values = block.indices[first:last], block.data[first:last]
            values[others == row] = 0
            best = highest(values, count)
            neighbours[row, : len(best)], cosines[row, : len(best)] = others[best], values[best]

    blocks = np.split(np.arange(len(work)), np.flatnonzero(np.diff(work)) + 1)
    with ThreadPoolExecutor(min(torch.get_num_threads(), _MOST_THREADS)) as threads:
        try:
            for done, _ in enumerate(threads.map(search, blocks), 1):  # scipy frees the GIL
                progress(done / len(blocks))
        finally:
            threads.shutdown(cancel_futures=True)
    return neighbours, cosines


def unit_length(matrix: sparse.csr_array) -> sparse.csr_array:
    """The rows of a binary matrix, scaled so that their dot products are cosines."""
    degrees = np.diff(matrix.indptr)
    values = np.repeat(np.maximum(degrees, 1) ** -0.5, degrees).astype(np.float32)
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the highest values, in no order."""
    return values.argpartition(-count)[-count:] if len(values) > count else np.arange(len(values))
