"""Choosing λ on validation edges, in about the time of one training.

The recipe's formula is a good start, but other data may want three times as much, or a third.
"""

from threading import Event

import numpy as np
import torch

from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.recommenders.settings import GradientSettings
from explorer.training.loop import Fit, Report, fit
from explorer.training.metrics import VALIDATION_USERS, evaluate
from explorer.training.recipes import changed
from explorer.training.tuning import FACTOR

SHORTER = 3  # times fewer steps. With fewer still, too little λ has no time to show its harm.
FEWEST_STEPS = 10
_FARTHEST = 2  # powers of FACTOR


class PenaltyTrials:
    """Short trainings at the given λ and on each side of it: three, or four if the best is last."""

    def __init__(self, settings: GradientSettings) -> None:
        self._settings = settings
        self._found: dict[int, tuple[float, float]] = {}  # recall and NDCG, by the power of FACTOR

    def run(
        self,
        graph: Graph,
        validation: HeldOut,
        device: str | torch.device,
        stop: Event | None,
        report: Report | None,
    ) -> Fit | None:
        """Returns the trial that was stopped, if one was."""
        steps = self._settings.steps // SHORTER
        while (power := self._next_power()) is not None:
            settings = changed(self._settings, penalty=self._penalty(power), steps=steps, choose=())
            trial = fit(
                graph,
                settings,
                device=device,
                stop=stop,
                report=report,
                phase="trial",
                finish=False,
            )
            if trial.stopped:
                return trial
            scores = evaluate(trial.model, validation, most_users=VALIDATION_USERS)
            self._found[power] = scores.recall, scores.ndcg
        return None

    @property
    def tried(self) -> list[tuple[float, float]]:
        """Each λ with its validation recall, from the smallest."""
        return [(self._penalty(power), self._found[power][0]) for power in sorted(self._found)]

    @property
    def factor(self) -> float:
        """What to multiply the given λ by: the top of the parabola around the best trial."""
        best = self._best()
        if not {best - 1, best + 1} <= self._found.keys():
            return FACTOR**best
        low, top, high = (sum(self._found[best + side]) for side in (-1, 0, 1))
        return FACTOR ** (best + (high - low) / 2 / max(2 * top - low - high, 1e-12))

    def _best(self) -> int:
        return max(self._found, key=lambda power: sum(self._found[power]))

    def _next_power(self) -> int | None:
        if not self._found:
            return 0
        best = self._best()
        untried = (p for p in (best - 1, best + 1) if p not in self._found and abs(p) <= _FARTHEST)
        return next(untried, None)

    def _penalty(self, power: float) -> float:
        return rounded(self._settings.penalty * FACTOR**power)


def rounded(penalty: float) -> float:
    return float(np.format_float_scientific(penalty, 2))
