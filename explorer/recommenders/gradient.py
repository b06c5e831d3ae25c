"""The base class of models that are trained by gradient descent."""

from collections.abc import Hashable
from functools import cached_property, partial
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from explorer.graph.graph import Graph
from explorer.kernels import devices
from explorer.recommenders.base import Recommender
from explorer.recommenders.ranking import rank
from explorer.recommenders.settings import GradientSettings, Settings
from explorer.recommenders.shared.batches import Batch, Batches


class GradientRecommender(Recommender):
    """A model that the training loop fits, by lowering `loss`."""

    settings_class: ClassVar[type[Settings]] = GradientSettings
    settings: GradientSettings
    tunes: ClassVar[tuple[str, ...]] = ("penalty", "learning_rate")

    def __init__(self, graph: Graph, settings: GradientSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        # Weights are drawn on the CPU, so that every device starts from the same ones.
        self.start_generator = torch.Generator().manual_seed(settings.seed)

    def loss(self, progress: float) -> Tensor:
        """Return the loss on a fresh batch. `progress` runs from 0 to 1 over the training."""
        raise NotImplementedError

    def random_weights(self, *shape: int, scale: float) -> nn.Parameter:
        drawn = torch.randn(shape, generator=self.start_generator) * scale
        return nn.Parameter(drawn.to(self.device))

    @cached_property
    def generator(self) -> torch.Generator:
        """The source of every random draw during training."""
        return devices.seeded_generator(self.settings.seed + 2**32, self.device)

    @cached_property
    def batches(self) -> Batches:
        return Batches(self.graph, self.settings, self.device, self.generator)

    def enter_stage(self, progress: float) -> Hashable:
        """Prepare whatever changes with `progress`, and return the stage of training.

        It may be called more than once for a step. A GPU records its step again when the stage
        changes, and records none while the stage is None.
        """
        self.batches.follow_curriculum(progress, partial(rank, self))
        return self.batches.stage

    def draw_batch(self, progress: float) -> Batch:
        self.enter_stage(progress)
        return self.batches.draw()

    @classmethod
    def memory_needed(cls, graph: Graph, settings: Any) -> float:
        table = 4 * (graph.n_users + graph.n_items) * settings.dimensions
        pairs = (settings.batch_size or graph.n_users) * (settings.positives + settings.negatives)
        if getattr(settings, "loss", None) == "softmax":
            pairs = settings.negatives * 512
        return super().memory_needed(graph, settings) + 12 * table + 24 * pairs
