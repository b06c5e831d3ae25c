"""Taking a model's steps: one by one, or on a GPU as replays of one captured step."""

from collections.abc import Hashable
from functools import partial

import torch
from torch import Tensor

from explorer.kernels.capture import Captured, capture_if_free
from explorer.kernels.fast_paths import CAPTURE, require_same
from explorer.recommenders.abilities import CAPTURED
from explorer.recommenders.gradient import GradientRecommender
from explorer.training.adam import Adam

# Adam turns the rounding error of a tiny gradient into a full step, so a replay is judged by its
# whole update and not weight by weight.
_TOLERANCE = 0.1


class Stepper:
    """The first step of each stage is an ordinary one. The second is captured, and later ones are
    replays of it.
    """

    def __init__(self, model: GradientRecommender) -> None:
        self._model, self._optimiser = model, Adam(model.parameters(), model.settings)
        self._may_capture = model.can(CAPTURED) and model.device.type == "cuda"
        self._stage: Hashable = None
        self._replay: Captured | None = None

    def __call__(self, step: int) -> Tensor:
        """Take the step with this number, from 0, and return its loss."""
        progress = step / self._model.settings.steps
        self._optimiser.set_rate(progress)
        previous, self._stage = self._stage, self._model.enter_stage(progress)
        if not self._may_capture or CAPTURE.fault or self._stage is None or self._stage != previous:
            self.close()
        elif self._replay is None:
            return self._capture_and_step(progress)
        else:
            with CAPTURE.attempt():
                return self._replay()
        return self._step(progress)

    def close(self) -> None:
        replay, self._replay = self._replay, None
        if replay:
            with CAPTURE.attempt():
                replay.close()

    def _step(self, progress: float) -> Tensor:
        loss = self._model.train().loss(progress)
        self._optimiser.step(loss)
        self._model.eval()
        return loss.detach()

    def _capture_and_step(self, progress: float) -> Tensor:
        """Try a replay, undo it, and take the step in the ordinary way. The two must agree."""
        model, replayed = self._model, None
        with CAPTURE.attempt():
            self._replay = capture_if_free(partial(self._step, progress), model.generator)
        if self._replay is None:
            return self._step(progress)

        state = [*model.state_dict().values(), *self._optimiser.state]
        saved, saved_draws = [each.clone() for each in state], model.generator.get_state()
        start = self._weights()
        with CAPTURE.attempt():
            replayed = self._replay(), self._weights(), model.generator.get_state()
        for each, value in zip(state, saved, strict=True):
            each.copy_(value)
        model.generator.set_state(saved_draws)

        loss = self._step(progress)
        if replayed:
            replayed_loss, replayed_weights, replayed_draws = replayed
            with CAPTURE.attempt():
                require_same(replayed_weights - start, self._weights() - start, _TOLERANCE)
                require_same(replayed_loss, loss, 1e-2)
                if not torch.equal(replayed_draws, model.generator.get_state()):
                    raise ArithmeticError("it draws other random numbers")
        return loss

    def _weights(self) -> Tensor:
        return torch.cat([each.detach().flatten() for each in self._model.parameters()])
