"""Choosing the device that tensors live on."""

import os
import shutil
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import torch

from explorer.errors import InputError, TooLarge, explaining_out_of_memory, note
from explorer.kernels.fast_paths import first_line

Result = TypeVar("Result")

CPU = torch.device("cpu")
_CHOICES = ("auto", "cpu", "cuda")


def choose_device(wanted: str | torch.device = "auto") -> torch.device:
    """`auto` is what EXPLORER_DEVICE names, or else a CUDA card if there is one that works."""
    wanted = _with_default(wanted)
    if isinstance(wanted, torch.device):
        return wanted
    if wanted == "cpu":
        return CPU
    if torch.cuda.is_available() and not card_fault():
        return torch.device("cuda", torch.cuda.current_device())
    if wanted == "cuda":
        reason = card_fault() or "PyTorch finds no CUDA device here."
        raise InputError(f"{reason} Choose the device auto or cpu.")
    _note_unused_card()
    return CPU


def on_device(wanted: str | torch.device, work: Callable[[torch.device], Result]) -> Result:
    """Do the work on the chosen device. Under `auto`, the CPU takes what a card cannot hold."""
    device = choose_device(wanted)
    try:
        with explaining_out_of_memory():
            return work(device)
    except TooLarge:
        if device.type == "cpu" or _with_default(wanted) != "auto":
            raise
    # Outside the handler, so that the traceback no longer holds the card's tensors.
    note(f"This does not fit in the memory of the {device_name(device)}, so the CPU is used.")
    return on_device(CPU, work)


@cache
def card_fault() -> str | None:
    """Why this computer's NVIDIA card cannot be used. None if it works, or if there is none."""
    if torch.cuda.is_available():
        try:  # That only counted the cards. PyTorch may have no kernels for an older one.
            square = torch.ones(2, 2, device="cuda")
            float((square @ square).sum())
        except Exception as error:
            return f"PyTorch cannot run on this computer's GPU ({first_line(error)})."
    elif shutil.which("nvidia-smi"):
        lack = "cannot use it" if torch.version.cuda else "was built without CUDA"
        return f"This computer has an NVIDIA driver, but its PyTorch {lack}. See docs/gpu.md."
    return None


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


def seeded_generator(seed: int, device: torch.device) -> torch.Generator:
    """Return a private generator, because concurrent runs would disturb the global one."""
    return torch.Generator(device).manual_seed(seed)


def _with_default(wanted: str | torch.device) -> str | torch.device:
    where = ""
    if wanted == "auto":
        wanted, where = os.environ.get("EXPLORER_DEVICE") or "auto", " in EXPLORER_DEVICE"
    if isinstance(wanted, str) and wanted not in _CHOICES:
        raise InputError(f'Unknown device "{wanted}"{where}. Choose from {", ".join(_CHOICES)}.')
    return wanted


@cache  # The cache makes it warn only once.
def _note_unused_card() -> None:
    if fault := card_fault():
        note(f"{fault} The CPU is used.")
