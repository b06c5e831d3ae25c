"""What an experiment showed: the answer to its prediction, and a sentence made from its numbers."""

from enum import IntEnum
from typing import NamedTuple

from explorer.analysis.lab.feedback import Simulation

SMALLEST_GINI_CHANGE = 0.01


class Direction(IntEnum):
    LOWER = -1
    SAME = 0
    HIGHER = 1


class Finding(NamedTuple):
    direction: Direction
    sentence: str


def loop_finding(simulation: Simulation) -> Finding | None:
    """How the first arm's Gini moved, and which other arm ended lowest. None before any round."""
    done, start = simulation.rounds_done, simulation.start_gini
    if not done:
        return None
    (arm, end), *others = ((arm, each[done - 1]) for arm, each in simulation.rounds.items())
    change = end.gini - start
    direction = Direction((change > SMALLEST_GINI_CHANGE) - (change < -SMALLEST_GINI_CHANGE))
    moved = {
        Direction.HIGHER: "concentrated",
        Direction.SAME: "barely moved",
        Direction.LOWER: "spread out",
    }[direction]
    sentence = (
        f"After {done} round{'s' * (done > 1)} ({arm.title}), attention {moved}: "
        f"the Gini went from {start:.2f} to {end.gini:.2f}"
    )
    if others:
        other, its = min(others, key=lambda pair: pair[1].gini)
        which = "the lowest of the others" if len(others) > 1 else "the other run"
        sentence += (
            f", while {which} ({other.title}) ended at {its.gini:.2f}, with satisfaction "
            f"{its.satisfaction:.2f} against {end.satisfaction:.2f}"
        )
    return Finding(direction, sentence + ".")
