"""The settings that models share. Their values come from the recipes in `models/`."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from explorer.graph.graph import Graph
from explorer.graph.weights import Weighting

MOST_LAYERS = 8
MOST_STEPS = 10_000_000


def rounded(value: float) -> float:
    """Round to three digits, so that a user can type the setting again."""
    return float(f"{value:.3g}")


def written(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


class Settings(BaseModel):
    """The settings of every model. A model with more to set has a subclass."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    model: str = Field(description="The model's name")
    layers: int = Field(ge=0, le=MOST_LAYERS, description="K, the number of propagation layers")
    seed: int = Field(ge=0, lt=2**32, description="Seeds the starting vectors and all sampling")
    choose: tuple[str, ...] = Field(
        default=(), description="The settings that are yet to be chosen on validation edges"
    )

    def suited_to(self, graph: Graph) -> Self:
        """Return these settings, without whatever this graph lacks the data for."""
        return self

    def ablation_steps(self, timed: bool) -> dict[str, Self]:
        """Return settings for the same trained weights that switch on one idea at a time."""
        return {}


class StepSettings(Settings):
    """The settings of a model that is trained by gradient descent."""

    dimensions: int = Field(ge=1, le=4096, description="The length of each vector")
    start_scale: float = Field(gt=0, description="The spread of the starting vectors' entries")
    steps: int = Field(ge=0, le=MOST_STEPS, description="Optimiser steps")
    learning_rate: float = Field(gt=0, description="Adam's step size")
    schedule: Literal["constant", "cosine"] = Field(description="How the step size decays")
    beta1: float = Field(ge=0, lt=1, description="Adam's decay of the mean gradient")
    beta2: float = Field(ge=0, lt=1, description="Adam's decay of the mean squared gradient")
    epsilon: float = Field(gt=0, description="Added to Adam's denominator")
    penalty: float = Field(ge=0, description="λ, on the squared norms of the batch's layer-0 rows")


class GradientSettings(StepSettings):
    """The settings of a model that learns from batches of positive and negative items."""

    batch_size: int = Field(ge=0, description="Users drawn for a step; 0 takes every user once")
    positives: int = Field(ge=1, description="Own items drawn for each of those users")
    negatives: int = Field(ge=1, description="Other items drawn for each of those users")
    sampler: Literal["uniform", "popularity", "curriculum"] = Field(
        description="How negatives are drawn"
    )
    popularity_exponent: float = Field(
        ge=0, le=4, description="β: negatives by popularity are drawn by degree^β"
    )
    user_exponent: float = Field(ge=0, le=4, description="γ: a user counts as degree^γ")
    inverse_propensity: bool = Field(description="Give the positives of rare items more weight")


class EmbeddingSettings(GradientSettings):
    """The settings of a model that scores by the dot product of two vectors."""

    loss: Literal["bpr", "pointwise", "softmax"] = Field(description="What training lowers")
    temperature: float = Field(ge=0.02, description="τ, which divides the softmax loss's cosines")
    repulsion: float = Field(gt=0, description="t, the weight of the softmax loss's negative term")
    start: Literal["random", "smoothed"] = Field(
        description="Random vectors, or random vectors smoothed over the graph"
    )
    edge_weights: Weighting = Field(
        default="none", description="Weigh each edge's messages by its count, rating or recency"
    )

    @model_validator(mode="after")
    def _softmax_has_its_own_sampler(self) -> Self:
        if self.loss == "softmax" and self.sampler == "curriculum":
            raise ValueError("the softmax loss shares its negatives, so it has no curriculum")
        return self
