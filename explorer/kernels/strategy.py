"""The choices that depend on the device. They change how a result is computed, never the result.

Anything that changes a model, a loss or a sample, such as the size of a softmax's blocks, is the
same everywhere and does not belong here. The tests run every model under both strategies.
"""

from dataclasses import dataclass, replace
from functools import cache

import torch


@dataclass(frozen=True)
class Strategy:
    # A GPU runs queued work on many threads. There, a shape that depends on the data makes the
    # host wait, additions to one place race, and one long row holds up all the others.
    asynchronous: bool
    floats_at_once: int  # in a block of intermediate results
    scores_at_once: int  # in a block of users that is being ranked
    bfloat16: bool = False  # whether the hardware multiplies it faster than float32
    one_dnn: bool = False  # whether PyTorch was built with this library of CPU kernels

    def at_once(self, floats_each: int) -> int:
        return max(1, self.floats_at_once // floats_each)


# A CPU wants each block to stay in its cache; a GPU wants few launches.
CPU = Strategy(asynchronous=False, floats_at_once=1 << 21, scores_at_once=7 << 20)
GPU = Strategy(asynchronous=True, floats_at_once=1 << 26, scores_at_once=1 << 28)
_CARD_BYTES_PER_SCORE = 128  # some models hold three blocks of scores, a tenth of the card in all


def strategy(device: torch.device) -> Strategy:
    return _strategy(device)


@cache
def _strategy(device: torch.device) -> Strategy:
    if device.type == "cpu":
        bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        return replace(CPU, bfloat16=bfloat16, one_dnn=torch.backends.mkldnn.is_available())
    card = torch.cuda.get_device_properties(device)
    scores = min(GPU.scores_at_once, card.total_memory // _CARD_BYTES_PER_SCORE)
    is_ampere_or_later = card.major >= 8
    return replace(
        GPU, floats_at_once=scores // 4, scores_at_once=scores, bfloat16=is_ampere_or_later
    )
