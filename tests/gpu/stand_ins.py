"""What the pretend card has in place of Triton, streams and CUDA graphs."""

from contextlib import contextmanager

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_WAITS = ("_local_scalar_dense", "nonzero", "unique", "masked_select", "repeat_interleave")


class TritonProduct:
    def __init__(self, card, row_starts, device):
        self._card, self._height = card, len(row_starts) - 1
        rows = np.repeat(np.arange(self._height), np.diff(row_starts))
        self._rows = torch.as_tensor(rows, device=device)

    def __call__(self, columns, weights, dense, addend, share):
        if self._card.triton == "fails":
            raise RuntimeError("Failed to find C compiler.\nPlease specify one.")
        self._card.triton_products += 1
        terms = dense.index_select(0, columns) * weights[:, None]
        product = dense.new_zeros(self._height, dense.shape[1]).index_add_(0, self._rows, terms)
        if self._card.triton == "is wrong":
            product[-1] = product[0]
        return product if addend is None else product.add_(addend, alpha=share)


@contextmanager
def on_stream(card, name):
    before, card.stream.name = getattr(card.stream, "name", "default"), name
    try:
        yield
    finally:
        card.stream.name = before


class CudaGraph(TorchDispatchMode):
    """The same operations on the same memory, and no Python.

    It refuses what a capture would: reading a tensor, data from the host, and another generator.
    """

    def __init__(self, card):
        super().__init__()
        self._card, self._operations, self._overwritten = card, [], []
        self.replays, self.is_live = 0, False
        card.graphs.append(self)

    def register_generator_state(self, generator):
        self._generator = generator

    @contextmanager
    def capturing(self):
        assert not any(graph.is_live for graph in self._card.graphs), "two captures are live"
        draws, self._card.stream.name = self._generator.get_state(), "capture"
        try:
            with self:
                yield
        finally:  # a real capture runs nothing, so all that this one did is undone
            with torch._C.DisableTorchFunction(), torch.no_grad():
                for tensor, value in reversed(self._overwritten):
                    tensor.copy_(value)
            self._overwritten.clear()
            self._generator.set_state(draws)
        if self._card.capture == "fails":  # and leaves what torch would leave
            self._generator.is_capturing = True
            raise RuntimeError("CUDA error: operation failed during capture")
        self._card.stream.name, self.is_live = "default", True

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name, kwargs = operation.name(), kwargs or {}
        assert not any(word in name for word in _WAITS), f"{name} would wait for the card"
        assert "lift_fresh" not in name or not args[0].dim(), "data comes from the host"
        if torch.Tag.nondeterministic_seeded in operation.tags:
            assert kwargs["generator"]._cdata == self._generator._cdata
        with torch._C.DisableTorchFunction():
            for argument, value in zip(operation._schema.arguments, args, strict=False):
                if argument.alias_info and argument.alias_info.is_write:
                    self._overwritten += [(each, each.clone()) for each in tree_leaves(value)]
            result = operation(*args, **kwargs)
        if not operation.is_view:
            self._operations.append((operation, args, kwargs, result))
        return result

    def replay(self):
        if self._card.capture == "fails":
            raise RuntimeError("CUDA error: invalid argument")
        self.replays += 1
        with torch._C.DisableTorchFunction(), torch.no_grad():
            for operation, args, kwargs, kept in self._operations:
                if self._card.capture == "is wrong" and "adam" in operation.name():
                    kwargs = kwargs | {"maximize": True}
                again = operation(*args, **kwargs)
                for old, new in zip(tree_leaves(kept), tree_leaves(again), strict=True):
                    if isinstance(old, torch.Tensor) and old is not new:
                        assert old.shape == new.shape
                        old.copy_(new)

    def reset(self):
        self._operations, self.is_live = None, False
