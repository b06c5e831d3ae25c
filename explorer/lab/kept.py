"""A finished experiment as plain data, so that it outlasts the app.

Only what was measured is kept. The rest follows from the experiment's choices.
"""

from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from explorer.lab.feedback import Round, Simulation
from explorer.lab.findings import Direction, Finding
from explorer.lab.trials import Result, Trial
from explorer.training.metrics import Check

Outcome = TypeVar("Outcome", Simulation, Trial)
_PLACES = 6


class _Arm(BaseModel):
    rounds: list[tuple[float, float, float, float, float, float, int]]
    lorenz: list[float]  # of the last round, which alone is drawn


class _Side(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")  # a broken training may diverge

    losses: tuple[tuple[int, float], ...]
    checks: tuple[Check, ...]
    scores: tuple[float, float, float]  # recall, chance and the clue
    clue_shares: list[float]


class Kept(BaseModel):
    model_config = _Side.model_config

    prediction: Direction | None
    stopped: bool
    finding: Finding
    arms: list[_Arm] = []
    sides: list[_Side] = []

    def with_outcome(self, outcome: Simulation | Trial) -> "Kept":
        if isinstance(outcome, Simulation):
            arms = [
                _Arm(
                    rounds=[tuple(round(x, _PLACES) for x in astuple(r)[:-1]) for r in rounds],
                    lorenz=rounds[-1].lorenz.round(_PLACES).tolist(),
                )
                for rounds in outcome.rounds.values()
            ]
            return self.model_copy(update={"arms": arms})
        sides = [
            _Side(
                losses=side.losses,
                checks=side.checks,
                scores=(result.recall, result.chance, result.clue),
                clue_shares=result.clue_shares.tolist(),
            )
            for side in outcome.sides
            if (result := side.result)
        ]
        return self.model_copy(update={"sides": sides})

    def outcome(self, before: Outcome) -> Outcome:
        """The outcome, to be drawn, given how the experiment stands `before` it is run."""
        restore: Callable[[Any], Any] = self._loop if self.arms else self._trial
        return restore(before)

    def _loop(self, before: Simulation) -> Simulation:
        rounds = {
            arm: tuple(Round(*each, np.array(kept.lorenz)) for each in kept.rounds)
            for arm, kept in zip(before.rounds, self.arms, strict=True)
        }
        return replace(before, rounds=rounds)

    def _trial(self, before: Trial) -> Trial:
        sound, broken = (
            replace(side, losses=kept.losses, checks=kept.checks, result=_result(kept))
            for side, kept in zip(before.sides, self.sides, strict=True)
        )
        return replace(before, sides=(sound, broken))


def _result(side: _Side) -> Result:
    (recall, chance, clue), no_users = side.scores, np.empty(0)
    return Result(recall, chance, no_users, no_users, clue, np.array(side.clue_shares))
