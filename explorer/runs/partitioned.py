"""Inference as MapReduce: layer by layer, over partitions of the graph, each node once a layer.

A task gets one partition's rows of the graph. All tasks of a round share one table of vectors.
The arithmetic is the models' own, so the results are those of a single process.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import pairwise
from threading import Event
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn

from explorer.errors import InputError
from explorer.kernels.devices import choose_device, explaining_out_of_memory
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import Ranking, top_n
from explorer.kernels.sparse import SparseRows
from explorer.recommenders.abilities import PARTITIONED
from explorer.recommenders.registry import card, models_that_can
from explorer.runs.filters import Ids, offered_items
from explorer.runs.run import Run
from explorer.runs.serving import check_top, table_for
from explorer.training.executor import Executor

EDGES_PER_PARTITION = 500_000
Report = Callable[[str, int, int], None]  # a round's label, its partitions done, and in all


def require_partitionable(run: Run) -> None:
    if not run.model.can(PARTITIONED):
        others = ", ".join(card(name).title for name in models_that_can(PARTITIONED))
        raise InputError(
            f"{run.model.card.title} is served from one process. A cluster serves {others}."
        )


class Partitioned:
    """Serves a run that lies on the CPU. `device` is what each task computes on."""

    def __init__(
        self,
        run: Run,
        executor: Executor,
        partitions: int | None = None,
        device: str = "auto",
        report: Report | None = None,
    ) -> None:
        require_partitionable(run)
        self._run, self._executor, self._device = run, executor, device
        usual = max(2 * executor.slots, -(-run.data.n_edges // EDGES_PER_PARTITION))
        self.partitions = min(partitions or usual, run.data.n_users)
        self._report = report or (lambda *_: None)

    @torch.no_grad()
    def embeddings(self) -> Embeddings:
        return self._run.model.embeddings_on(self)

    def recommendations(
        self, top: int = 10, *, allow_repeats: bool = False, **filters: Ids
    ) -> Iterator[tuple[int, pd.DataFrame]]:
        """Every user's top items, as numbered tables in the order in which they finish."""
        check_top(top)
        offered = offered_items(self._run.data, **filters)
        graph, (users, items) = self._run.data, self.embeddings()
        blocks = self.even_blocks(graph.n_users)
        inputs = ((users[rows].clone(), graph.matrix[rows]) for rows in blocks)
        shared = (items, offered, top)
        for number, ranking in self._map("Ranking", _rank, shared, inputs, len(blocks)):
            block = np.arange(graph.n_users)[blocks[number]]
            yield number, table_for(self._run, block, ranking, offered, allow_repeats)

    def spread(self, matrix: SparseRows) -> SparseRows:
        """The same matrix, with its products computed over partitions of about equal edges."""
        starts = matrix.starts.numpy()
        cuts = starts.searchsorted(np.linspace(0, starts[-1], self.partitions + 1)[1:-1])
        cuts = np.unique([0, *cuts, len(starts) - 1])

        def product(
            columns: Tensor, weights: Tensor, vectors: Tensor, addend: Tensor | None, share: float
        ) -> Tensor:
            def block(first: int, last: int) -> tuple[Tensor, ...]:
                edges = slice(starts[first], starts[last])
                own_starts = matrix.starts[first : last + 1] - matrix.starts[first]
                return own_starts, columns[edges].clone(), weights[edges].clone()

            inputs = (block(*ends) for ends in pairwise(cuts))
            total = _joined(self._map("Propagating", _product, (vectors,), inputs, len(cuts) - 1))
            return total if addend is None else total.add_(addend, alpha=share)

        return replace(matrix, kernel=product)

    def by_rows(self, label: str, work: Callable, shared: tuple, *tables: Tensor) -> Tensor:
        blocks = self.even_blocks(len(tables[0]))
        # A slice would be pickled with the whole of its table, so it is cloned.
        inputs = (tuple(table[rows].clone() for table in tables) for rows in blocks)
        return _joined(self._map(label, work, shared, inputs, len(blocks)))

    def even_blocks(self, rows: int) -> list[slice]:
        cuts = np.unique(np.linspace(0, rows, self.partitions + 1).astype(int))
        return [slice(*ends) for ends in pairwise(cuts.tolist())]

    def _map(
        self, label: str, work: Callable, shared: tuple, inputs: Iterable[tuple], count: int
    ) -> Iterator[tuple[int, Any]]:
        tasks = (partial(_task, work, self._device, *numbered) for numbered in enumerate(inputs))
        self._report(label, 0, count)
        results = self._executor.run(shared, lambda: next(tasks, None), Event())
        for done, result in enumerate(results, 1):
            self._report(label, done, count)
            yield result


def _joined(blocks: Iterable[tuple[int, Tensor]]) -> Tensor:
    return torch.cat([block for _, block in sorted(blocks, key=lambda numbered: numbered[0])])


@torch.no_grad()
def _task(
    work: Callable, device: str, number: int, own: tuple, shared: tuple, stop: Event
) -> tuple[int, Any]:
    def moved(value: Any) -> Any:
        if isinstance(value, nn.Module):  # `to` would move it under other tasks' feet
            return deepcopy(value).to(place)
        return value.to(place) if isinstance(value, Tensor) else value

    place = choose_device(device)
    with explaining_out_of_memory():
        result = work(*map(moved, (*shared, *own)))
    return number, result.cpu() if isinstance(result, Tensor) else result


def _product(vectors: Tensor, starts: Tensor, columns: Tensor, weights: Tensor) -> Tensor:
    return SparseRows(starts, columns, weights) @ vectors


def _rank(
    items: Tensor, tie_order: np.ndarray, top: int, users: Tensor, known: sparse.csr_array
) -> Ranking:
    everyone = np.arange(len(users))
    return top_n(Embeddings(users, items), everyone, known, top, tie_order, items.device)
