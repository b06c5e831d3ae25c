"""What an experiment measured, as plain data. Workspaces store it by these fields' names."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from explorer.training.metrics import Check


class Direction(IntEnum):
    HIGHER = 1
    SAME = 0
    LOWER = -1


class Finding(NamedTuple):
    """The answer to an experiment's prediction, and a sentence made from its numbers."""

    direction: Direction
    sentence: str


class Scores(NamedTuple):
    recall: float
    chance: float  # the recall to expect of random lists
    clue: float  # the median


@dataclass(frozen=True)
class Side:
    """One of the two trainings of a mistake."""

    losses: tuple[tuple[int, float], ...] = ()
    checks: tuple[Check, ...] = ()
    scores: Scores | None = None  # on the test edges
    clue_shares: tuple[float, ...] = ()  # a histogram over the clue's span


@dataclass(frozen=True)
class ArmResult:
    """One model under one policy in the feedback loop."""

    rounds: list[tuple[float, float, float, float, float, float, int]]  # the fields of `Round`
    lorenz: list[float]  # after the last round


class Result(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")  # a broken training may diverge

    sides: tuple[Side, ...] = (Side(), Side())
    arms: list[ArmResult] = []
    finding: Finding | None = None
    prediction: Direction | None = None
    stopped: bool = False
