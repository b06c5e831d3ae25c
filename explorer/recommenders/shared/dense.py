"""The learned transforms of NCF, NGCF and PinSage."""

from typing import Self

import torch
from pydantic import Field
from torch import Tensor, nn

from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.settings import GradientSettings, Settings


class DenseRate(Settings):
    dense_rate: float = Field(
        gt=0, le=1, description="The share of the learning rate at which transforms learn"
    )


class DenseSettings(GradientSettings, DenseRate):
    pass


class Dense(nn.Module):
    """x ↦ xW + b, from Glorot's random start.

    Every node pulls on a transform in every step, so it needs far smaller steps than one node's
    vector does. Adam's steps have a fixed size, so storing W / rate makes W's steps smaller.
    """

    def __init__(
        self, model: GradientRecommender, inputs: int, outputs: int, *, bias: bool = True
    ) -> None:
        super().__init__()
        assert isinstance(model.settings, DenseRate)
        self._rate = model.settings.dense_rate
        scale = (2 / (inputs + outputs)) ** 0.5 / self._rate
        self.stored_weight = model.random_weights(inputs, outputs, scale=scale)
        self.stored_bias = model.random_weights(outputs, scale=0) if bias else None

    @torch.no_grad()
    def near_identity(self) -> Self:
        """Start by passing the input on, or the sum of its blocks, as a deep stack needs to."""
        inputs, outputs = self.stored_weight.shape
        places = torch.arange(inputs, device=self.stored_weight.device) % outputs
        identity = torch.nn.functional.one_hot(places, outputs)
        self.stored_weight.mul_(0.1).add_(identity / self._rate)
        return self

    @property
    def weight(self) -> Tensor:
        return self.stored_weight * self._rate

    def forward(self, rows: Tensor) -> Tensor:
        if self.stored_bias is None:
            return rows @ self.weight
        return torch.nn.functional.linear(rows, self.weight.T, self.stored_bias * self._rate)
