"""A sound training and a broken one, run on the same split with the same seed.

Only numbers leave this module. No model does, so a leaked fit cannot be saved, served or compared.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from explorer.comparison.intervals import paired_gain
from explorer.errors import InputError
from explorer.graph.generator import Floats
from explorer.graph.graph import Graph
from explorer.graph.split import Split, SplitKind, split_graph, why_not_split
from explorer.lab.mistakes import Mistake, Training
from explorer.lab.results import Direction, Finding, Result, Scores, Side
from explorer.progress import SILENT, Progress
from explorer.runs.make import make_run
from explorer.runs.scoring import Edges
from explorer.training.loop import Step
from explorer.training.metrics import TOP, Evaluation, Leaked, sample_users, users_to_score

_LOSS_POINTS = 100
_CLUE_BINS = 20


def run_trial(
    graph: Graph,
    mistake: Mistake,
    way: str | None = None,
    *,
    split: SplitKind = "auto",
    seed: int = 0,
    progress: Progress = SILENT,
) -> Result:
    """Train both sides in turn, and report each step's `Result`. Stopping raises Stopped."""
    trainings, sides, tests = mistake.trainings(way), [Side(), Side()], []

    def record(_: str, share: float | None, step: Step | None) -> None:
        if step and step.validation:  # a split by time is fitted a second time, without validation
            sides[index] = _with_step(sides[index], step)
        part = progress.part(f"Training: {trainings[index].label}", index / 2, (index + 1) / 2)
        part.report(share or 0.0, Result(sides=tuple(sides)))

    for index, training in enumerate(trainings):
        cut = split_graph(training.data(graph, seed) if training.data else graph, split, seed)
        if cut is None:
            raise InputError(why_not_split(graph))
        edges = Edges(cut.data, _leaky(cut) if training.leaks else cut)
        settings = training.settings_on(cut.train, seed)
        run = make_run(edges, settings, Progress(record, progress.stop), compared=True)
        assert run.test_lists is not None
        test = Evaluation(
            cut.test, sample_users(cut.test, users_to_score(cut.test)), run.test_lists
        )
        clues = mistake.clue.measure(run.model, test)
        if not len(clues):
            raise InputError("Too few test edges can be scored on this graph. Try a denser one.")
        scores = Scores(test.recall, test.mean(_chances(test)), float(np.median(clues)))
        shares = np.histogram(clues, _CLUE_BINS, mistake.clue.span)[0] / len(clues)
        sides[index] = replace(sides[index], scores=scores, clue_shares=tuple(shares.tolist()))
        tests.append(test)
    return Result(sides=tuple(sides), finding=_finding(mistake, trainings[1], sides, *tests))


def _leaky(split: Split) -> Split:
    """Return a split with the same held-out edges, whose training graph still contains them."""
    leaky = copy(split)
    vars(leaky).update(  # these replace the split's cached properties
        train=split.data,
        before_test=split.data,
        validation=Leaked(**vars(split.validation)),
        test=Leaked(**vars(split.test)),
    )
    return leaky


def _with_step(side: Side, taken: Step) -> Side:
    if taken.loss is not None and (taken.step - 1) % max(1, taken.total // _LOSS_POINTS) == 0:
        side = replace(side, losses=(*side.losses, (taken.step, float(taken.loss))))
    return replace(side, checks=(*side.checks, taken.check)) if taken.check else side


def _chances(test: Evaluation) -> Floats:
    """The Recall@20 that a random list would get, on average, for each scored user."""
    held_out, users = test.held_out, test.users
    unseen = held_out.known.n_items - held_out.known.user_degrees[users]
    findable = held_out.targets.user_degrees[users] / held_out.totals[users]
    return findable * np.minimum(1, TOP / unseen)


def _finding(
    mistake: Mistake, training: Training, sides: list[Side], sound: Evaluation, broken: Evaluation
) -> Finding:
    if training.data:
        (_, first), *_, (_, last) = sides[1].losses
        return Finding(
            _direction(broken.recalls, _chances(broken)),
            f"On random edges the loss went from {first:.2f} to {last:.2f}, and Recall@20 was "
            f"{_beside_chance(broken)}; on the graph as it is, it was {_beside_chance(sound)}.",
        )
    direction = _direction(broken.recalls, sound.recalls)
    moved = {
        Direction.HIGHER: "rose from {:.3f} to {:.3f}",
        Direction.SAME: "went from {:.3f} to {:.3f}, which is within the noise between users",
        Direction.LOWER: "fell from {:.3f} to {:.3f}",
    }[direction].format(sound.recall, broken.recall)
    if training.leaks:
        return Finding(
            direction,
            f"With the leak, Recall@20 {moved}, but that figure is invalid: the model had seen "
            f"the answers, and the honest one is {_beside_chance(sound)}.",
        )
    clue = mistake.clue
    before, after = (clue.written.format(side.scores.clue) for side in sides if side.scores)
    change = f"stayed at {after}" if before == after else f"went from {before} to {after}"
    return Finding(direction, f"Recall@20 {moved}, and {clue.phrase} {change}.")


def _beside_chance(test: Evaluation) -> str:
    where = {
        Direction.HIGHER: "above",
        Direction.SAME: "not distinguishable from",
        Direction.LOWER: "below",
    }[_direction(test.recalls, _chances(test))]
    return f"{test.recall:.3f}, {where} chance ({test.mean(_chances(test)):.3f})"


def _direction(recalls: Floats, base: Floats) -> Direction:
    """A difference counts only beyond its 95% interval over users."""
    return Direction(paired_gain(recalls[None], base[None]).sign)
