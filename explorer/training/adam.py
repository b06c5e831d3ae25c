"""Adam, through torch's fused function: its Optimizer class takes a second to import a compiler."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam

from explorer.recommenders.settings import GradientSettings


class Adam:
    def __init__(self, parameters: Iterable[Tensor], settings: GradientSettings) -> None:
        self._settings = settings
        self._states = [
            (each, torch.zeros_like(each), torch.zeros_like(each), each.new_zeros(()))
            for each in parameters
        ]

    @torch.no_grad()
    def step(self, progress: float) -> None:
        """Move the parameters along their gradients, and clear those."""
        settings = self._settings
        decay = (1 + math.cos(math.pi * progress)) / 2 if settings.schedule == "cosine" else 1
        moved = (state for state in self._states if state[0].grad is not None)
        parameters, means, squares, counts = map(list, zip(*moved, strict=True))
        adam(
            parameters,
            [each.grad for each in parameters],
            means,
            squares,
            [],
            counts,
            fused=True,
            amsgrad=False,
            beta1=settings.beta1,
            beta2=settings.beta2,
            lr=settings.learning_rate * decay,
            weight_decay=0.0,
            eps=settings.epsilon,
            maximize=False,
        )
        for each in parameters:
            each.grad = None
