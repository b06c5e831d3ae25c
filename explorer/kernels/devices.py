"""Choosing where tensors live, and what to say when they do not fit."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from explorer.errors import InputError, note

WHAT_TO_LOWER = (
    "Lower the dimensions, the negatives or the batch size, or raise the minimum degree."
)
_WRONG_BUILD = (
    "This computer has an NVIDIA driver, but its PyTorch was built without CUDA. "
    'See "On a GPU" in the README.'
)


def choose_device(wanted: str | torch.device = "auto") -> torch.device:
    """`auto` is CUDA where there is one."""
    if isinstance(wanted, torch.device):
        return wanted
    if wanted not in ("auto", "cpu", "cuda"):
        raise InputError(f'Unknown device "{wanted}". Choose from auto, cpu, cuda.')
    if wanted != "cpu" and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    # On Windows, pip's default build of PyTorch would leave a card idle without a word.
    idle = wanted != "cpu" and not torch.version.cuda and shutil.which("nvidia-smi")
    if wanted == "cuda":
        advice = _WRONG_BUILD if idle else "Choose the device auto or cpu."
        raise InputError(f"PyTorch finds no CUDA device here. {advice}")
    if idle:
        note(f"The CPU is used. {_WRONG_BUILD}")
    return torch.device("cpu")


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


def seeded_generator(seed: int, device: torch.device) -> torch.Generator:
    """A generator of one's own, since concurrent runs would disturb the global one."""
    return torch.Generator(device).manual_seed(seed)


@contextmanager
def explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            f"The GPU ran out of memory. {WHAT_TO_LOWER} Or choose the device cpu."
        ) from error
    except (MemoryError, RuntimeError) as error:
        # The CPU allocator has no exception class of its own.
        if isinstance(error, RuntimeError) and "DefaultCPUAllocator" not in str(error):
            raise
        raise InputError(f"The computer ran out of memory. {WHAT_TO_LOWER}") from error
