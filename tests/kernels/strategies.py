"""Computing on the CPU in the way that a GPU does."""

from contextlib import contextmanager

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from explorer.kernels import strategy
from explorer.kernels.strategy import CPU, GPU

BOTH = [pytest.param(CPU, id="as a CPU"), pytest.param(GPU, id="as a GPU")]
_WAITS = ("_local_scalar_dense", "nonzero", "unique", "masked_select", "repeat_interleave")


@contextmanager
def computing_as(how):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(strategy, "_strategy", lambda device: how)
        yield


class Replayed(TorchDispatchMode):
    """Stands in for a CUDA graph: the same operations on the same memory, and no Python.

    It refuses what a capture would: reading a tensor, data from the host, and another generator.
    """

    def __init__(self, step, generator):
        super().__init__()
        self._generator, self._operations, self.replays = generator, [], 0
        with self:
            self._result = step()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name, kwargs = operation.name(), kwargs or {}
        assert not any(word in name for word in _WAITS), f"{name} would wait for the card"
        assert "lift_fresh" not in name or not args[0].dim(), "data comes from the host"
        if torch.Tag.nondeterministic_seeded in operation.tags:
            assert kwargs["generator"]._cdata == self._generator._cdata
        result = operation(*args, **kwargs)
        if not operation.is_view:
            self._operations.append((operation, args, kwargs, result))
        return result

    @torch.no_grad()
    def __call__(self):
        # Recording ran the step once, which a real capture leaves to the first replay.
        for operation, args, kwargs, kept in self._operations if self.replays else ():
            again = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(kept), tree_leaves(again), strict=True):
                if isinstance(old, torch.Tensor) and old.data_ptr() != new.data_ptr():
                    assert old.shape == new.shape
                    old.copy_(new)
        self.replays += 1
        return self._result.clone()

    def close(self):
        self._operations = None
