"""A step is replayed as one CUDA graph, as launching its 200 kernels outlasts running them."""

from collections.abc import Callable
from threading import Lock
from weakref import WeakSet

import torch
from torch import Tensor

_lock = Lock()
_live: WeakSet["Captured"] = WeakSet()


def capture_if_free(step: Callable[[], Tensor], generator: torch.Generator) -> "Captured | None":
    """Record `step` without running it, unless another training holds a capture.

    Captures share a stream and cuBLAS's workspace, so freeing one could free memory that another
    still uses.
    """
    if not _lock.acquire(blocking=False):
        return None
    try:
        return None if _live else Captured(step, generator)
    finally:
        _lock.release()


class Captured:
    """Each call runs the recorded step, with fresh draws from `generator`.

    The step must have run once already, so that its caches are filled and its kernels compiled.
    Whatever Python decided is frozen: a value that changes between steps must be a tensor, filled
    in place.
    """

    def __init__(self, step: Callable[[], Tensor], generator: torch.Generator) -> None:
        generators = (generator, torch.cuda.default_generators[torch.cuda.current_device()])
        spare_states = [each.clone_state() for each in generators]
        self._graph = torch.cuda.CUDAGraph()
        self._graph.register_generator_state(generator)
        try:
            with (
                # After a failed capture, torch would leave the thread on the capture's stream.
                torch.cuda.stream(torch.cuda.current_stream()),
                # Other visitors' threads may go on using the card meanwhile.
                torch.cuda.graph(self._graph, capture_error_mode="thread_local"),
            ):
                self._result = step()
        except Exception:
            # Their states may still be marked as capturing, and would then refuse every draw.
            for each, state in zip(generators, spare_states, strict=True):
                each.graphsafe_set_state(state)
            raise
        self._finished = [torch.cuda.Event(), torch.cuda.Event()]
        _live.add(self)

    def __call__(self) -> Tensor:
        # Two steps in the queue keep the card busy. More would only delay Pause and Stop.
        self._finished.reverse()
        self._finished[0].synchronize()
        self._graph.replay()
        self._finished[0].record()
        return self._result.clone()

    def close(self) -> None:
        """Free the graph, so that another training can be captured."""
        with _lock:
            _live.discard(self)
            self._graph.reset()
