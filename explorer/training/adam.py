"""Adam, by torch's fused function. Its Optimizer class spends a second importing a compiler."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam

from explorer.recommenders.settings import StepSettings


class Adam:
    def __init__(self, parameters: Iterable[Tensor], settings: StepSettings) -> None:
        self._settings = settings
        self._parameters = [each for each in parameters if each.requires_grad]
        self._states = [
            (each, torch.zeros_like(each), torch.zeros_like(each), each.new_zeros(()))
            for each in self._parameters
        ]
        self._rate = self._parameters[0].new_zeros(())  # A captured step can only read a tensor.

    @property
    def state(self) -> list[Tensor]:
        """Every tensor that a step changes, the parameters included."""
        return [tensor.detach() for state in self._states for tensor in state]

    def set_rate(self, progress: float) -> None:
        settings = self._settings
        decay = (1 + math.cos(math.pi * progress)) / 2 if settings.schedule == "cosine" else 1
        self._rate.fill_(settings.learning_rate * decay)

    def step(self, loss: Tensor) -> None:
        """Take one step down the loss's gradient."""
        found = torch.autograd.grad(loss, self._parameters, allow_unused=True)
        moved = (
            (*state, gradient.to_dense().contiguous())
            for state, gradient in zip(self._states, found, strict=True)
            if gradient is not None
        )
        parameters, means, squares, counts, gradients = map(list, zip(*moved, strict=True))
        with torch.no_grad():
            adam(
                parameters,
                gradients,
                means,
                squares,
                [],
                counts,
                fused=True,
                amsgrad=False,
                beta1=self._settings.beta1,
                beta2=self._settings.beta2,
                lr=self._rate,
                weight_decay=0.0,
                eps=self._settings.epsilon,
                maximize=False,
            )
