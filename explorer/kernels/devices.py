"""Choosing where tensors live, and what to say when they do not fit."""

from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch

from explorer.errors import InputError

_WHAT_TO_LOWER = (
    "Lower the dimensions, the negatives or the batch size, or raise the minimum degree."
)


def choose_device(wanted: str | torch.device = "auto") -> torch.device:
    """`auto` is CUDA where there is one."""
    if isinstance(wanted, torch.device):
        return wanted
    if wanted not in ("auto", "cpu", "cuda"):
        raise InputError(f'Unknown device "{wanted}". Choose from auto, cpu, cuda.')
    if wanted != "cpu" and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    if wanted == "cuda":
        raise InputError("PyTorch finds no CUDA device here. Choose the device auto or cpu.")
    return torch.device("cpu")


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


def seeded_generator(seed: int, device: torch.device) -> torch.Generator:
    """A generator of one's own, since concurrent runs would disturb the global one."""
    return torch.Generator(device).manual_seed(seed)


def free_memory(device: torch.device) -> int:
    if device.type != "cuda":
        return int(psutil.virtual_memory().available)
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def require_memory(needed: float, device: torch.device, advice: str = _WHAT_TO_LOWER) -> None:
    """Refuse work before it starts: on a CPU, running out would end the whole process."""
    free = free_memory(device)
    if needed > free:
        raise InputError(
            f"This needs about {needed / 1e9:,.1f} GB of memory on the {device_name(device)}, "
            f"and {free / 1e9:,.1f} GB is free. {advice}"
        )


@contextmanager
def explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            f"The GPU ran out of memory. {_WHAT_TO_LOWER} Or choose the device cpu."
        ) from error
    except (MemoryError, RuntimeError) as error:
        # The CPU allocator has no exception class of its own.
        if isinstance(error, RuntimeError) and "DefaultCPUAllocator" not in str(error):
            raise
        raise InputError(f"The computer ran out of memory. {_WHAT_TO_LOWER}") from error
