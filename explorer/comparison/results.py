"""What a sweep finds."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import PurePath
from typing import Self

import numpy as np
from numpy.typing import NDArray

from explorer.comparison.bench import Bench
from explorer.comparison.intervals import Gain, paired_gain
from explorer.comparison.request import Candidate, Sweep
from explorer.errors import InputError
from explorer.formats.files import File
from explorer.graph.ids import Indices
from explorer.graph.split import HeldOut, Split
from explorer.recommenders.registry import DEFAULT_MODEL
from explorer.runs.run import Run
from explorer.training.metrics import TOP, Evaluation, evaluate, sample_users, users_to_score


@dataclass(frozen=True, eq=False)
class Repeat:
    """A candidate's result with one seed."""

    test: Evaluation  # of the top 20
    validation: float = 0.0  # the run's Recall@20, for the users that it was not tuned on
    seconds: float = 0.0
    still_improving: bool = False
    further: Indices | None = None  # the lists past the top 20, for longer cut-offs
    rungs: dict[str, Evaluation] = field(default_factory=dict)  # see `Settings.ablation_steps`
    _at: dict[int, Evaluation] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, held_out: HeldOut, lists: Indices) -> Self:
        """Score a list for each test user, or for each user of the usual sample of that size."""
        further = lists[:, TOP:] if lists.shape[1] > TOP else None
        users = sample_users(held_out, len(lists))
        return cls(Evaluation(held_out, users, lists[:, :TOP]), further=further)

    def at(self, n: int) -> Evaluation:
        if n not in self._at:
            lists = self.test.lists
            lists = lists if self.further is None else np.hstack([lists, self.further])
            self._at[n] = replace(self.test, lists=lists[:, :n], n=n)
        return self._at[n]

    def summary_at(self, cuts: Iterable[int]) -> dict[str, float]:
        """Measures without a cut-off in their name, such as coverage, are at the first."""
        summary: dict[str, float] = {}
        for n in cuts:
            summary |= {k: v for k, v in self.at(n).summary().items() if k not in summary}
        return summary


@dataclass(frozen=True, eq=False)
class Row:
    """A row of a comparison: a model's lists for each seed, or one set of outside lists."""

    title: str
    repeats: tuple[Repeat, ...]
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    missing_users: int = field(default=0, kw_only=True)
    longest: int = field(default=0, kw_only=True)  # the usual length of outside lists
    covered: NDArray[np.bool_] | None = field(default=None, kw_only=True)  # users with a list
    file: File | None = field(default=None, kw_only=True)  # an upload, to score on another bench

    @property
    def test(self) -> Evaluation:
        """The first seed's top 20. Every seed has the same users and held-out edges."""
        return self.repeats[0].test

    def notes_at(self, cuts: Iterable[int]) -> list[str]:
        if not 0 < self.longest < min(max(cuts), self.test.held_out.known.n_items):
            return list(self.notes)
        unfair = "so a longer cut-off is unfair to it"
        return [*self.notes, f"{self.title} has lists of {self.longest}, {unfair}."]

    def recalls_at(self, n: int) -> NDArray[np.floating]:
        """Test recall, by seed and user."""
        return np.array([repeat.at(n).recalls for repeat in self.repeats])

    def covered_with(self, other: "Row") -> NDArray[np.bool_]:
        """The scored users for whom both rows have a list."""
        masks = [row.covered for row in (self, other) if row.covered is not None]
        return np.all([np.ones(len(self.test.users), bool), *masks], axis=0)

    def gain_over(self, base: "Row", n: int = TOP, among: NDArray[np.bool_] | bool = True) -> Gain:
        """The gain in test recall. It leaves out users without a list, who would count as 0."""
        users, n = self.covered_with(base) & among, fair_cut_off(n, self, base)
        return paired_gain(self.recalls_at(n)[:, users], base.recalls_at(n)[:, users])

    @cached_property
    def recalls(self) -> NDArray[np.floating]:
        return self.recalls_at(TOP)

    @property
    def recall(self) -> float:
        return float(self.recalls.mean())


@dataclass(frozen=True, eq=False)
class Result(Row):
    """A tuned candidate. `run` is the first seed's; only the lists of the others are kept."""

    run: Run
    tuned: str | None = None  # the setting that was searched
    tried: tuple[tuple[float, float], ...] = ()  # its values, each with the model's metric

    @classmethod
    def of(cls, run: Run, title: str, held_out: HeldOut) -> Self:
        """Score a run that was made elsewhere, on the test users that a sweep would take."""
        record, lists, most = run.record, run.test_lists, users_to_score(held_out)
        if lists is None:
            lists = evaluate(run.model, held_out, most_users=most).lists
        elif most and len(lists) == len(held_out.users):
            lists = lists[held_out.users.searchsorted(sample_users(held_out, most))]
        test, validation = Repeat.of(held_out, lists).test, record.validation or 0
        repeat = Repeat(test, validation, record.seconds["train"], record.still_improving)
        return cls(title, (repeat,), run)

    def validation(self) -> float:
        return float(np.mean([repeat.validation for repeat in self.repeats]))

    @property
    def still_improving(self) -> bool:
        """Half of the seeds must agree, since the luck of one check can flag a single run."""
        return 2 * sum(repeat.still_improving for repeat in self.repeats) >= len(self.repeats)

    @property
    def tuned_to_edge(self) -> bool:
        """Whether the search ended while still rising: its last value was its best, and extreme."""
        if len(self.tried) < 3:
            return False
        *earlier, (value, last) = self.tried
        values, metrics = zip(*earlier, strict=True)
        is_error = self.run.model.metric == "rmse"
        rose = min(metrics) > 1.01 * last if is_error else last > 1.01 * max(metrics)
        return rose and not min(values) <= value <= max(values)


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """All that a sweep has found so far, on one split."""

    sweep: Sweep
    bench: Bench
    results: dict[Candidate, Result] = field(default_factory=dict)
    skipped: dict[Candidate, str] = field(default_factory=dict)  # with the reason
    done: int = 0  # fits
    total: int = 1
    doing: str = ""
    seconds: float = 0.0
    outside: tuple[Row, ...] = ()  # lists that were made elsewhere
    buy_it_again: Row | None = None

    @property
    def split(self) -> Split:
        return self.bench.split

    @property
    def rows(self) -> list[Row]:
        return [*self.results.values(), *self.outside, *filter(None, [self.buy_it_again])]

    @property
    def asked(self) -> list[Result]:
        """The results of the models that were asked for by name."""
        models = set(self.sweep.models) - {DEFAULT_MODEL}
        return [of for each, of in self.results.items() if each.model in models]

    @property
    def best(self) -> Result | None:
        return best_of(self.results.values())

    @property
    def best_depth(self) -> int | None:
        """The best K of 1 or more; None until it and K=0 have results."""
        best = best_of(result for layers, result in self.depths.items() if layers)
        return best.run.settings.layers if best and 0 in self.depths else None

    @property
    def seeds(self) -> int:
        """How many seeds the verdict on depth rests on."""
        depths, layers = self.depths, self.best_depth
        return min(len(depths[each].repeats) for each in (0, layers)) if layers else 1

    @property
    def depth_is_final(self) -> bool:
        """Whether the verdict on depth can no longer change, though other models may still run."""
        return len(self.depths) == len(self.sweep.depths) and self.seeds == self.sweep.most_seeds

    def counterpart(self, result: Result) -> Result | None:
        """The LightGCN with the same links, and at the same depth or else at its best."""
        own = next(each for each, of in self.results.items() if of is result)
        alike = {
            each.layers: of
            for each, of in self.results.items()
            if each == Candidate(DEFAULT_MODEL, each.layers, links=own.links)
        }
        return (alike.get(own.layers) if own.layers else None) or best_of(alike.values())

    @property
    def base(self) -> Row | None:
        """The row that all others are tested against."""
        if self.sweep.against is None:
            counterparts = map(self.counterpart, self.asked)
            return next(chain(self.outside, counterparts, [self.depths.get(0)]))
        named = self.titles_named(self.sweep.against, self.results)
        rows = [row for row in self.rows if row.title in named]
        return best_of(row for row in rows if isinstance(row, Result)) or next(iter(rows), None)

    def titles_named(self, name: str, candidates: Iterable[Candidate]) -> list[str]:
        """The rows that `against` may mean. A model's name stands for each of its depths."""
        names = {row.title: {row.title, PurePath(row.title).stem} for row in self.rows}
        for each in candidates:
            own = {each.variant or each.links}
            tries_links = each.links and each.model == DEFAULT_MODEL
            if not (each.last_layer or each.variant or tries_links):
                own = {each.model, f"{each.model}:{each.layers}"}
            names[each.title] = {each.title, *own}
        wanted = {name.casefold(), PurePath(name).name.casefold()} - {""}
        return [title for title, own in names.items() if wanted & {n.casefold() for n in own}]

    @property
    def complete(self) -> bool:
        return self.done == self.total

    @property
    def depths(self) -> dict[int, Result]:
        """LightGCN's results by K."""
        found = (each for each in self.sweep.depths if each in self.results)
        return {each.layers: self.results[each] for each in found}


def best_of(results: Iterable[Result]) -> Result | None:
    """The one with the best validation recall. A model whose scores are all equal comes last."""
    return max(
        results, key=lambda it: (not it.run.record.flat_scores, it.validation()), default=None
    )


def fair_cut_off(n: int, *rows: Row) -> int:
    """n, or the length of shorter outside lists: 20 guesses would beat 10 for that reason alone."""
    return min([n, *(row.longest for row in rows if row.longest)])


def unseen_split(run: Run) -> str | None:
    """A digest of the edges that can score the run. A refit has none, as it has seen them all."""
    return None if run.record.refitted else run.record.split_digest


def require_one_split(rows: Iterable[Row]) -> None:
    splits = {unseen_split(row.run) for row in rows if isinstance(row, Result)}
    if len(splits) > 1 or None in splits:
        raise InputError("Runs are ranked together only on the same test edges, unseen by all.")
