"""What a feedback loop showed, and its rounds in the form that a workspace stores."""

from dataclasses import fields, replace
from operator import attrgetter

import numpy as np

from explorer.lab.feedback import Round, Simulation
from explorer.lab.policies import POLICIES
from explorer.lab.results import ArmResult, Direction, Finding, Result
from explorer.recommenders.registry import card

SMALLEST_GINI_CHANGE = 0.01
_MEASURES = attrgetter(*(each.name for each in fields(Round) if each.name != "lorenz"))


def loop_finding(simulation: Simulation) -> Finding | None:
    """Say how the first arm's Gini moved, beside arms that differ from it in one thing only."""
    done, start = simulation.rounds_done, simulation.start_gini
    if not done:
        return None
    (arm, end), *others = ((arm, each[done - 1]) for arm, each in simulation.rounds.items())
    if abs(end.gini - start) <= SMALLEST_GINI_CHANGE:
        direction, moved = Direction.SAME, "barely moved"
    elif end.gini > start:
        direction, moved = Direction.HIGHER, "concentrated"
    else:
        direction, moved = Direction.LOWER, "spread out"
    sentence = f"After {done} {'round' if done == 1 else 'rounds'} of {arm.phrase}"
    if simulation.ran_out:
        sentence += ", when nothing was left to offer"
    sentence += f", attention {moved}: the Gini went from {start:.2f} to {end.gini:.2f}."
    same_model = [pair for pair in others if pair[0].model == arm.model]
    if rivals := same_model or [pair for pair in others if pair[0].policy == arm.policy]:
        rival, its = min(rivals, key=lambda pair: pair[1].gini)
        name = POLICIES[rival.policy].lower() if same_model else card(rival.model).title
        if len(rivals) > 1:
            name += ", the lowest of the others,"
        sentence += (
            f" With {name} it ended at {its.gini:.2f}, and satisfaction at "
            f"{its.satisfaction:.2f} against {end.satisfaction:.2f}."
        )
    return Finding(direction, sentence)


def result_of(simulation: Simulation) -> Result:
    arms = [
        ArmResult([_MEASURES(each) for each in rounds], rounds[-1].lorenz.round(6).tolist())
        for rounds in simulation.rounds.values()
        if rounds  # arms take turns, so only the last ones can have none yet
    ]
    return Result(arms=arms, finding=loop_finding(simulation))


def with_result(simulation: Simulation, result: Result) -> Simulation:
    """Fill the rounds of a result into a simulation that has not begun."""
    rounds = {
        arm: tuple(Round(*each, np.array(stored.lorenz)) for each in stored.rounds)
        for arm, stored in zip(simulation.rounds, result.arms, strict=False)
    }
    return replace(simulation, rounds=simulation.rounds | rounds)
