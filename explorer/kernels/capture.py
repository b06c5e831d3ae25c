"""Replaying a step as one CUDA graph: launching its 200 kernels takes longer than running them."""

from collections.abc import Callable
from threading import Lock

import torch
from torch import Tensor

_capturing = Lock()  # two threads that capture at once crash both


def can_capture(device: torch.device) -> bool:
    return device.type == "cuda"


class Captured:
    """`step`, recorded without being run. Each call runs it, with fresh draws from `generator`.

    It must have run once already, so that its caches are filled and its kernels compiled. Whatever
    Python decided is frozen: a value that changes between steps must be a tensor, filled in place.
    """

    def __init__(self, step: Callable[[], Tensor], generator: torch.Generator) -> None:
        with _capturing:
            self._graph = torch.cuda.CUDAGraph()
            self._graph.register_generator_state(generator)
            # Other visitors' threads may go on using the card meanwhile.
            with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
                self._result = step()
        self._finished = [torch.cuda.Event(), torch.cuda.Event()]

    def __call__(self) -> Tensor:
        # Two steps in the queue keep the card busy. More would only delay Pause and Stop.
        self._finished.reverse()
        self._finished[0].synchronize()
        self._graph.replay()
        self._finished[0].record()
        return self._result.clone()

    def close(self) -> None:
        """Free the graph now: freeing it during another capture would spoil that one."""
        with _capturing:
            self._graph.reset()
