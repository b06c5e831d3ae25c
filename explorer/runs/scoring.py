"""The edges that a run learns from and is tested on, and the test itself."""

import time
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from explorer.errors import Stopped, explaining_out_of_memory
from explorer.graph.graph import Graph
from explorer.graph.split import HeldOut, Split, hold_out, why_not_split
from explorer.kernels.ranking import score_rows
from explorer.progress import Progress
from explorer.recommenders.base import Recommender
from explorer.runs.run import Record, Run
from explorer.training.metrics import TOP, evaluate, users_to_score
from explorer.training.rating_errors import bias_errors, rating_errors

SCORING = "Scoring the test edges"
FLAT_SCORES = "gives every item the same score, so its lists and its figures are only luck."
_USERS_PROBED = 16


@dataclass(frozen=True, eq=False)
class Edges:
    """A run's data. The test edges are `later` if that is given, and otherwise the split's."""

    data: Graph
    split: Split | None  # None if the graph is too small, or if nothing is to be validated
    later: Graph | None = None

    @property
    def sized_by(self) -> Graph:
        """The graph whose size a recipe follows."""
        return self.split.train if self.split and not self.later else self.data

    @property
    def before_test(self) -> Graph:
        """The edges that the tested model is fitted to."""
        return self.split.before_test if self.split and not self.later else self.data

    @cached_property
    def test(self) -> HeldOut | None:
        if self.later:
            return hold_out(self.data, self.later)
        return self.split.test if self.split else None

    @property
    def digest(self) -> str | None:
        """Runs can be ranked together only if this is the same for them."""
        if self.later:
            return f"{self.data.digest}-{self.later.digest}"
        return self.split.digest if self.split else None


def tested(run: Run, held_out: HeldOut | None, score_all: bool, progress: Progress) -> Run:
    """Return the run with its test scores and lists, or with a note on why it has none."""
    began, record, model = time.perf_counter(), run.record, run.model
    if held_out is None:
        record.notes.append(f"No metric is shown. {why_not_split(run.data)}")
        return run
    try:
        with explaining_out_of_memory():
            most_users = None if score_all else users_to_score(held_out)
            scores = evaluate(model, held_out, TOP, most_users, progress.part(SCORING))
            record.flat_scores = _has_flat_scores(model)
    except Stopped:
        record.notes.append("No metric is shown. It was stopped before the test edges were scored.")
        return run
    record.test = scores.summary()
    if record.flat_scores:
        record.notes.append(f"{model.card.title} {FLAT_SCORES}")
    if errors := rating_errors(model, held_out):
        baseline = bias_errors(model.graph, held_out)
        record.test |= errors | {f"biases_{name}": value for name, value in baseline.items()}
    record.seconds["evaluate"] = time.perf_counter() - began
    _note_what_was_scored(record, held_out)
    return replace(run, test_lists=scores.lists.astype(np.int32))


@torch.no_grad()
def _has_flat_scores(model: Recommender) -> bool:
    """Whether most users' scores differ by no more than rounding, judged by a few of them."""
    users = np.flatnonzero(model.graph.user_degrees)
    users = users[:: -(-len(users) // _USERS_PROBED)]
    scores = score_rows(model.scorer(), torch.as_tensor(users, device=model.device))
    lowest, highest = scores.float().aminmax(dim=1)
    is_flat = (highest - lowest <= 1e-4 * highest.abs()) | (highest == lowest)
    return bool(is_flat.sum() > len(users) / 2)


def _note_what_was_scored(record: Record, held_out: HeldOut) -> None:
    assert record.test
    if sample := record.test.get("scored_users"):
        record.notes.append(
            f"A fixed sample of {sample:,} of the {len(held_out.users):,} test users was scored: "
            f"Recall@20 is within {record.test['recall@20_margin']:.4f} of all users', with 95% "
            "confidence. Coverage and Gini are the sample's. To score all, use train --score-all."
        )
    if held_out.cold_users:
        record.notes.append(
            f"Test users without a training edge: {held_out.cold_users:,}. They were scored on "
            "the list that a new user gets."
        )
    if held_out.cold_items:
        record.notes.append(
            f"Test items without a training edge: {held_out.cold_items:,}. Their edges count as "
            "misses."
        )
    if held_out.already_known:
        record.notes.append(
            f"Test pairs left out because they are also training edges: {held_out.already_known:,}."
        )
