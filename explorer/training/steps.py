"""Taking a model's steps: as they come, or on a GPU as replays of one captured step."""

from collections.abc import Hashable
from functools import partial

from torch import Tensor

from explorer.kernels import capture
from explorer.recommenders.abilities import CAPTURED
from explorer.recommenders.base import GradientRecommender
from explorer.training.adam import Adam


class Stepper:
    """The first step of each stage runs as it comes. The second is captured, and then replayed."""

    def __init__(self, model: GradientRecommender) -> None:
        self._model, self._optimiser = model, Adam(model.parameters(), model.settings)
        self._captures = model.can(CAPTURED) and capture.can_capture(model.device)
        self._stage: Hashable = None
        self._replay: capture.Captured | None = None

    def __call__(self, step: int) -> Tensor:
        """Take the step with this number, from 0, and return its loss."""
        model, progress = self._model, step / self._model.settings.steps
        self._optimiser.set_rate(progress)
        stage = model.enter_stage(progress)
        if not self._captures or stage is None or stage != self._stage:
            self.close()
            self._stage = stage
            return self._step(progress)
        if self._replay is None:
            self._replay = capture.Captured(partial(self._step, progress), model.generator)
        return self._replay()

    def close(self) -> None:
        if self._replay:
            self._replay.close()
            self._replay = None

    def _step(self, progress: float) -> Tensor:
        loss = self._model.train().loss(progress)
        self._optimiser.lower(loss)
        self._model.eval()
        return loss.detach()
