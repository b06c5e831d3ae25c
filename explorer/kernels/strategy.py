"""All that depends on the kind of device. It may choose how a thing is computed, never what.

Anything that changes a model, a loss or a sample, such as the size of a softmax's blocks, is the
same everywhere and does not belong here. The tests run every model under both strategies.
"""

from dataclasses import dataclass, replace
from functools import cache

import torch


@dataclass(frozen=True)
class Strategy:
    # Work is queued on many threads: a shape that depends on a draw would make the host wait,
    # adds to one place would race, and one long row would hold up all the others.
    queued: bool
    floats_at_once: int  # in a block of intermediate results
    scores_at_once: int  # in a block of users that is being ranked
    bfloat16: bool = False  # whether the hardware multiplies it faster than float32

    def at_once(self, floats_each: int) -> int:
        return max(1, self.floats_at_once // floats_each)


# A CPU wants each block to stay in its cache; a GPU wants few launches.
CPU = Strategy(queued=False, floats_at_once=1 << 21, scores_at_once=7 << 20)
GPU = Strategy(queued=True, floats_at_once=1 << 26, scores_at_once=1 << 28)


def strategy(device: torch.device) -> Strategy:
    return _strategy(device)


@cache
def _strategy(device: torch.device) -> Strategy:
    if device.type == "cpu":
        return replace(CPU, bfloat16=bool(torch.cpu.get_capabilities().get("avx512_bf16")))
    ampere_or_later = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return replace(GPU, bfloat16=ampere_or_later)
