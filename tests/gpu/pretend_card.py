"""A pretend CUDA card: the CPU does the arithmetic, and CUDA's rules of placement are enforced.

Inside `pretend_card()`, the device "auto" finds cuda:0. A tensor is on the card if its storage is
marked, so views and parameters follow. Threads that start inside obey the same rules. Triton and
CUDA graphs have stand-ins, which can be made to misbehave. It knows nothing of speed.
"""

import math
import sys
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import torch
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from explorer.kernels import devices, fast_paths, strategy
from tests.gpu import stand_ins

CARD = torch.device("cuda", 0)
_PROPERTIES = {"device": CARD, "is_cuda": True, "is_cpu": False}
_PRODUCTS = {"matmul", "__matmul__", "__rmatmul__", "mm", "bmm", "mv", "dot", "addmm", "einsum"}
_MAY_MIX = {"copy_", "__set__", "view_as", "expand_as", "_has_compatible_shallow_copy_type"}


class CardError(RuntimeError):
    """What a real card would have refused."""


def _tensors(*trees):
    return [leaf for leaf in tree_leaves(trees) if isinstance(leaf, torch.Tensor)]


def _memory(tensor):
    with torch._C.DisableTorchFunction():
        if tensor.layout != torch.strided:
            tensor = tensor._values() if tensor.is_sparse else tensor.values()
        return tensor.untyped_storage()


def on_card(tensor):
    return hasattr(_memory(tensor), "on_card")


def _marked(result):
    for tensor in _tensors(result):
        _memory(tensor).on_card = True
    return result


class _Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self.on_card, self.is_capturing = torch.device(device).type == "cuda", False

    def clone_state(self):
        return self.get_state()

    def graphsafe_set_state(self, state):
        self.set_state(state)
        self.is_capturing = False


def _check(name, args, kwargs):
    """For an operation that has at least one tensor on the card."""
    tensors = _tensors(args, kwargs)
    if name in ("numpy", "__array__"):
        raise CardError("A tensor on the card cannot become a numpy array.")
    if name in _PRODUCTS and not all(each.is_floating_point() for each in tensors):
        raise CardError(f"{name}: a card multiplies no matrices of integers.")
    if name in ("__getitem__", "__setitem__"):
        if not on_card(args[0]) and any(each.dim() for each in _tensors(args[1]) if on_card(each)):
            raise CardError("A tensor on the CPU is indexed from the card.")
        fancy = any(hasattr(each, "__len__") for each in tree_leaves(args[1]))
        tensors = [args[0], *_tensors(args[2:])] if fancy and args[2:] else []
    written = _tensors(kwargs.get("out"), args[:1] if name[-1] == "_" != name[0] else ())
    strays = [each for each in tensors if each.dim()] + written  # a CPU's scalar may take part
    if name not in _MAY_MIX and not all(map(on_card, strays)):
        raise CardError(f"{name} mixes the card and the CPU.")


def _moved(tensor, *to, copy=False, **named):
    device, kind, *_ = torch._C._nn._parse_to(*to, **named)
    like = [*_tensors(to), tensor][0]
    wanted = device.type == "cuda" if device and like is tensor else on_card(like)
    moved = tensor.to(kind or tensor.dtype, copy=copy or wanted != on_card(tensor))
    return _marked(moved) if wanted else moved


class _Rules(TorchFunctionMode):
    def __init__(self, card):
        super().__init__()
        self._card = card

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        there = any(map(on_card, _tensors(args, kwargs)))
        if name == "__get__":
            asked = getattr(function.__self__, "__name__", "")
            return _PROPERTIES[asked] if there and asked in _PROPERTIES else function(*args)
        if name in ("to", "cpu"):
            moved = _moved(*args, **kwargs) if name == "to" else _moved(args[0], "cpu")
            return self._fitting(moved) if on_card(moved) else moved
        wanted, asked = there, kwargs.get("device")
        if asked is not None:
            wanted, kwargs["device"] = torch.device(asked).type == "cuda", "cpu"
        elif there:
            _check(name, args, kwargs)
        generator = kwargs.get("generator")
        if generator is not None and getattr(generator, "on_card", False) != wanted:
            raise CardError(f"{name} draws from another device's generator.")
        if getattr(generator, "is_capturing", False):
            raise CardError("Offset increment outside graph capture encountered unexpectedly.")
        if wanted and not self._card.runs_kernels:
            raise CardError("CUDA error: no kernel image is available for execution on the device")
        result = function(*args, **kwargs)
        if name in ("as_tensor", "asarray") and wanted != there:
            result = result.clone()  # a transfer shares no memory
        stays = name in _MAY_MIX or name == "__getitem__"
        is_there = on_card(args[0]) if stays else wanted
        return self._fitting(_marked(result)) if is_there else result

    def _fitting(self, result):
        if any(each.numel() > self._card.most_numbers for each in _tensors(result)):
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return result


@dataclass
class Card:
    """`triton` and `capture` are "works", "fails" or "is wrong", and may be changed at any time."""

    triton: str = "works"
    capture: str = "works"
    runs_kernels: bool = True
    gigabytes: float = 24
    most_numbers: float = math.inf  # in one tensor, beyond which memory runs out
    graphs: list = field(default_factory=list)  # every CUDA graph that was made
    triton_products: int = 0
    stream: threading.local = field(default_factory=threading.local)


@contextmanager
def pretend_card(**behaviour):
    card, state = Card(**behaviour), threading.local()
    run, backward = threading.Thread._bootstrap_inner, BackwardCFunction.apply
    grad = torch.autograd.grad

    def ruled_thread(thread):
        with _Rules(card):
            run(thread)

    def ruled_backward(node, *gradients):
        with _Rules(card):  # autograd's engine runs outside the rules
            return backward(node, *(_marked(gradients) if state.there else gradients))

    def noting_grad(outputs, *args, **kwargs):
        state.there = any(map(on_card, _tensors(outputs)))
        return grad(outputs, *args, **kwargs)

    properties = SimpleNamespace(total_memory=int(card.gigabytes * 2**30), major=9, minor=0)
    answers = {
        "is_available": True,
        "current_device": 0,
        "device_count": 1,
        "get_device_name": "Pretend card",
        "get_device_properties": properties,
        "synchronize": None,
        "Event": SimpleNamespace(record=lambda: None, synchronize=lambda: None),
    }
    cuda = {name: lambda *_, answer=answer: answer for name, answer in answers.items()} | {
        "default_generators": (_Generator("cuda"),),
        "CUDAGraph": partial(stand_ins.CudaGraph, card),
        "graph": lambda graph, **_: graph.capturing(),
        "current_stream": lambda: getattr(card.stream, "name", "default"),
        "stream": partial(stand_ins.on_stream, card),
    }
    triton = SimpleNamespace(PiecewiseProduct=partial(stand_ins.TritonProduct, card))
    with ExitStack() as stack, pytest.MonkeyPatch.context() as modules:
        modules.setitem(sys.modules, "explorer.kernels.triton_product", triton)
        for cached in (devices.card_fault, devices._note_unused_card, strategy._strategy):
            cached.cache_clear()
            stack.callback(cached.cache_clear)
        for path in (fast_paths.TRITON, fast_paths.CAPTURE):
            stack.enter_context(patch.object(path, "fault", None))
        stack.enter_context(patch.multiple(torch.cuda, **cuda))
        stack.enter_context(patch.object(torch, "Generator", _Generator))
        stack.enter_context(patch.object(torch.autograd, "grad", noting_grad))
        stack.enter_context(patch.object(BackwardCFunction, "apply", ruled_backward))
        stack.enter_context(patch.object(threading.Thread, "_bootstrap_inner", ruled_thread))
        stack.enter_context(_Rules(card))
        yield card
