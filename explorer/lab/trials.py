"""A sound training and a broken one, run on the same split with the same seed.

Only numbers leave this module. No model does, so a leaked fit cannot be saved, served or compared.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Event

import numpy as np

from explorer.comparison.intervals import paired_gain
from explorer.errors import InputError
from explorer.graph.generator import Floats
from explorer.graph.graph import Graph
from explorer.graph.split import HeldOut, Split, SplitKind, split_graph, why_not_split
from explorer.lab.clues import Clue
from explorer.lab.findings import Direction, Finding
from explorer.lab.mistakes import Mistake, Training
from explorer.training.loop import Step, fit, following_steps
from explorer.training.metrics import TOP, Check, Leaked, evaluate

_LOSS_POINTS = 100
_CLUE_BINS = 20


@dataclass(frozen=True)
class Result:
    """On the test edges. The arrays have an entry per user."""

    recall: float
    chance: float  # the recall to expect of random lists
    recalls: Floats
    chances: Floats
    clue: float  # the median
    clue_shares: Floats  # its histogram, over the clue's span


@dataclass(frozen=True)
class Side:
    training: Training
    losses: tuple[tuple[int, float], ...] = ()
    checks: tuple[Check, ...] = ()
    result: Result | None = None

    @property
    def label(self) -> str:
        return self.training.title + (" (invalid)" if self.training.leaks else "")


@dataclass(frozen=True)
class Trial:
    mistake: Mistake
    sides: tuple[Side, Side]  # the sound one, and the broken one


def run_trial(
    graph: Graph,
    mistake: Mistake,
    way: str | None = None,
    *,
    split: SplitKind = "auto",
    seed: int = 0,
    stop: Event | None = None,
    report: Callable[[Trial, str, float], None] | None = None,
) -> Trial:
    """`report` receives the trial so far, what is being done, and the share that is done."""
    if reason := why_not_split(graph):
        raise InputError(reason)
    sides = [Side(mistake.sound), Side(mistake.broken[way or next(iter(mistake.broken))])]

    def record(taken: Step) -> None:
        side, step, total = sides[index], taken.step, taken.total
        if taken.loss is not None and (step - 1) % max(1, total // _LOSS_POINTS) == 0:
            side = replace(side, losses=(*side.losses, (step, float(taken.loss))))
        if taken.check:
            side = replace(side, checks=(*side.checks, taken.check))
        sides[index] = side
        if report:
            done = (index + step / (total or 1)) / 2
            report(Trial(mistake, (sides[0], sides[1])), f"Training: {side.label}", done)

    for index in range(2):
        training = sides[index].training
        cut = split_graph(training.data(graph, seed) if training.data else graph, split, seed)
        assert cut is not None
        result = _train(cut, training, mistake.clue, stop, record)
        if result is None:
            break
        sides[index] = replace(sides[index], result=result)
    return Trial(mistake, (sides[0], sides[1]))


def _train(
    split: Split,
    training: Training,
    clue: Clue,
    stop: Event | None,
    report: Callable[[Step], None],
) -> Result | None:
    settings = training.settings_on(split.train, split.seed)
    graph, validation, test = split.train, split.validation, split.test
    if training.leaks:
        graph, validation, test = split.data, Leaked(**vars(validation)), Leaked(**vars(test))
    fitted = fit(graph, settings, validation=validation, progress=following_steps(report, stop))
    if fitted.stopped:
        return None
    scored = evaluate(fitted.model, test)
    values = clue.measure(fitted.model, scored)
    if not len(values):
        raise InputError("Too few test edges can be scored on this graph. Try a denser one.")
    chances = chance_recalls(split.test)
    shares = np.histogram(values, _CLUE_BINS, clue.span)[0] / len(values)
    median = float(np.median(values))
    return Result(scored.recall, scored.mean(chances), scored.recalls, chances, median, shares)


def chance_recalls(held_out: HeldOut) -> Floats:
    """The Recall@20 that a random list would get, on average, for each held-out user."""
    unseen = held_out.known.n_items - held_out.known.user_degrees[held_out.users]
    findable = held_out.targets.user_degrees[held_out.users] / held_out.totals[held_out.users]
    return findable * np.minimum(1, TOP / unseen)


def trial_finding(trial: Trial) -> Finding | None:
    """None until both sides are scored. A difference counts only beyond its 95% interval."""
    (sound, broken), side = (each.result for each in trial.sides), trial.sides[1]
    if not (sound and broken):
        return None
    clue = trial.mistake.clue
    if trial.mistake.against_chance:
        direction = _direction(broken.recalls, broken.chances)
        return Finding(
            direction,
            f"On random edges the loss went from {side.losses[0][1]:.2f} to "
            f"{side.losses[-1][1]:.2f}, and Recall@20 was {_beside_chance(broken)}; on the graph "
            f"as it is, it was {_beside_chance(sound)}.",
        )
    direction = _direction(broken.recalls, sound.recalls)
    moved = {
        Direction.HIGHER: "rose from {:.3f} to {:.3f}",
        Direction.SAME: "went from {:.3f} to {:.3f}, which is within the noise between users",
        Direction.LOWER: "fell from {:.3f} to {:.3f}",
    }[direction].format(sound.recall, broken.recall)
    if side.training.leaks:
        return Finding(
            direction,
            f"With the leak, Recall@20 {moved}, but that figure is invalid: the model had seen "
            f"the answers, and the honest one is {_beside_chance(sound)}.",
        )
    before, after = (clue.written.format(result.clue) for result in (sound, broken))
    change = f"stayed at {after}" if before == after else f"went from {before} to {after}"
    return Finding(direction, f"Recall@20 {moved}, and {clue.phrase} {change}.")


def _beside_chance(result: Result) -> str:
    where = {
        Direction.HIGHER: "above",
        Direction.SAME: "not distinguishable from",
        Direction.LOWER: "below",
    }[_direction(result.recalls, result.chances)]
    return f"{result.recall:.3f}, {where} chance ({result.chance:.3f})"


def _direction(recalls: Floats, base: Floats) -> Direction:
    return Direction(paired_gain(recalls[None], base[None]).sign)
