"""The edges on which everything in a comparison is tuned and tested."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from explorer.comparison.request import Sweep
from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut, hold_out
from explorer.graph.ids import Indices
from explorer.graph.split import Split, SplitKind, split_graph, why_not_split
from explorer.graph.split_kinds import chosen_day
from explorer.kernels.ranking import Ranking
from explorer.progress import Progress
from explorer.recommenders.base import Recommender
from explorer.recommenders.builtin.popularity import most_popular
from explorer.runs.repeats import Repeats
from explorer.runs.scoring import Edges
from explorer.training.metrics import TOP, evaluate, halves, sample_users, users_to_score

FIXED_TEST = "a test that you fix yourself: --test FILE, or --split with a day"


@dataclass(frozen=True, eq=False)
class Bench:
    """`split` gives the validation edges, and the test edges too unless `later` does."""

    split: Split
    later: Graph | None = None
    length: int = TOP  # of each list
    allow_repeats: bool = False
    score_all: bool = False

    def __post_init__(self) -> None:
        if self.allow_repeats and not self.is_fixed:
            raise InputError(f"Scoring repeats needs {FIXED_TEST}.")

    @classmethod
    def of(cls, graph: Graph, split: SplitKind | Split, test: Graph | None, sweep: Sweep) -> Self:
        if not isinstance(split, Split):
            if test and chosen_day(split):
                raise InputError("Test either on a file or from a day on, not both.")
            split = _split(graph, split, sweep.seed, with_test=test is None)
        return cls(split, test, max(TOP, *sweep.at), sweep.allow_repeats, sweep.score_all)

    @property
    def is_fixed(self) -> bool:
        """Whether the user chose the test, and so could keep it from the outside lists."""
        return bool(self.later or chosen_day(self.split.asked))

    @cached_property
    def edges(self) -> Edges:
        return Edges(self.split.data, self.split, self.later)

    def prepare(self) -> None:
        """Cache what all trainings share, so that their threads do not each compute it."""
        _ = halves(self.split.validation), self.edges.test, self.users, self.edges.digest

    @property
    def before(self) -> Graph:
        """The edges that the tested models are fitted to."""
        return self.edges.before_test

    @cached_property
    def after(self) -> Graph:
        """The pairs of a fixed test, repeats included."""
        data = self.split.data
        if self.later:
            return self.later
        assert data.last_times is not None
        return data.keep_edges(data.last_times >= self.split.cuts[-1])

    @cached_property
    def test(self) -> HeldOut:
        if self.later or self.allow_repeats:
            return held_out_of(self.before, self.after, self.allow_repeats)
        return self.split.test

    @cached_property
    def users(self) -> Indices:
        """The users who are scored. On a very large graph, it is the sample that `train` takes."""
        return sample_users(self.test, None if self.score_all else users_to_score(self.test))

    def lists(self, model: Recommender, progress: Progress) -> Indices:
        """The model's list for each user who is scored."""
        lists = evaluate(model, self.test, self.length, len(self.users), progress).lists
        if not self.allow_repeats:
            return lists.astype(np.int32)
        return self._with_repeats(lists, Repeats.of(model.graph))

    def buy_it_again(self) -> Indices:
        """Each test user's own items, and then the most popular."""
        popular = most_popular(self.before, self.users, self.length, self.test.known)
        return self._with_repeats(popular.items, Repeats.of(self.before).all_first())

    def _with_repeats(self, lists: Indices, repeats: Repeats) -> Indices:
        users, lists = self.users, lists.astype(np.int32)
        old = self.test.returning[users]
        new = Ranking(lists[old], np.zeros(lists[old].shape, np.float32))
        lists[old] = repeats.merged(new, users[old], self.test.known.item_tie_order)[0].items
        return lists


def held_out_of(before: Graph, after: Graph, allow_repeats: bool) -> HeldOut:
    """With `allow_repeats`, a pair that is in both graphs counts as a test edge too."""
    held_out = hold_out(before, after)
    if allow_repeats:
        nothing_known = before.keep_edges(np.zeros(before.n_edges, bool))
        held_out = replace(hold_out(before, after, nothing_known), known=held_out.known)
    if not len(held_out.users):
        raise InputError("The test data has no pair that is not also in the training data.")
    return held_out


def _split(graph: Graph, kind: SplitKind, seed: int, *, with_test: bool) -> Split:
    split = split_graph(graph, kind, seed, with_test=with_test)
    if split is None:
        raise InputError(f"This graph is too small for a comparison. {why_not_split(graph)}")
    held = (split.validation, split.test) if with_test else (split.validation,)
    if not all(each.targets.n_edges for each in held):
        raise InputError(
            "No held-out edge joins a user and an item that training sees, so nothing can be "
            "measured. Choose another split, or raise the minimum degree."
        )
    return split
