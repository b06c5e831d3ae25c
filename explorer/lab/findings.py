"""What an experiment showed: the answer to its prediction, and a sentence made from its numbers."""

from enum import IntEnum
from typing import NamedTuple

from explorer.lab.feedback import Simulation
from explorer.lab.policies import POLICIES
from explorer.recommenders.registry import card

SMALLEST_GINI_CHANGE = 0.01


class Direction(IntEnum):
    LOWER = -1
    SAME = 0
    HIGHER = 1


class Finding(NamedTuple):
    direction: Direction
    sentence: str


def loop_finding(simulation: Simulation) -> Finding | None:
    """How the first arm's Gini moved, beside arms that differ from it in one thing only."""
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
    after = f"After {done} round{'s' * (done > 1)} of {arm.phrase}"
    if simulation.ran_out:
        after += ", when nothing was left to offer"
    sentence = f"{after}, attention {moved}: "
    sentence += f"the Gini went from {start:.2f} to {end.gini:.2f}"
    same_model = [pair for pair in others if pair[0].model == arm.model]
    if rivals := same_model or [pair for pair in others if pair[0].policy == arm.policy]:
        rival, its = min(rivals, key=lambda pair: pair[1].gini)
        name = POLICIES[rival.policy].lower() if same_model else card(rival.model).title
        name += ", the lowest of the others," * (len(rivals) > 1)
        sentence += (
            f". With {name} it ended at {its.gini:.2f}, and satisfaction at "
            f"{its.satisfaction:.2f} against {end.satisfaction:.2f}"
        )
    return Finding(direction, sentence + ".")
