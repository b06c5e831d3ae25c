"""The sweep: tune every candidate alike on validation edges, then score it once for each seed."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from threading import Event

from explorer.comparison.results import Candidate, Comparison, Repeat, Result, Sweep
from explorer.comparison.tasks import Refused, Scored, Trial, fit_and_score, score, try_settings
from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.split import Split, SplitKind, split_graph, why_not_split
from explorer.recommenders.settings import GradientSettings
from explorer.runs.run import Run
from explorer.training.executor import Executor, Task
from explorer.training.metrics import Evaluation
from explorer.training.recipes import changed
from explorer.training.tuning import Search


def compare(
    graph: Graph,
    sweep: Sweep | None = None,
    *,
    split: SplitKind | Split = "auto",
    source: Sequence[str] = (),
    executor: Executor | None = None,
    stop: Event | None = None,
    report: Callable[[Comparison], None] | None = None,
) -> Comparison:
    """Run a sweep on one split of the graph. `source` is DATA and its options, for the record.

    `report` receives the comparison so far after every fit. Setting `stop` keeps what finished.
    """
    began, sweep = time.perf_counter(), sweep or Sweep()
    parts = split if isinstance(split, Split) else split_for(graph, split, sweep.seed)
    tracks = {each: Track(each, sweep, parts, source) for each in sweep.candidates(parts.train)}

    def next_task() -> Task | None:
        # Every candidate gets a first result before any gets a second.
        ready = [track for track in tracks.values() if track.ready]
        first = min(ready, key=lambda track: track.ready[0][0], default=None)
        return first.ready.pop(0)[1] if first else None

    def so_far() -> Comparison:
        waiting = [track for track in tracks.values() if track.done < track.total]
        nearest = min(waiting, key=lambda track: len(track.repeats), default=None)
        return Comparison(
            sweep,
            parts,
            {each: track.result for each, track in tracks.items() if track.result},
            {each: track.refusal for each, track in tracks.items() if track.refusal},
            done=sum(track.done for track in tracks.values()),
            total=sum(track.total for track in tracks.values()),
            doing=nearest.doing() if nearest else "",
            seconds=time.perf_counter() - began,
        )

    report = report or (lambda _: None)
    report(so_far())
    for outcome in (executor or Executor()).run(parts, next_task, stop or Event()):
        candidate = (outcome.trial if isinstance(outcome, Scored) else outcome).candidate
        if isinstance(outcome, Refused) and candidate in sweep.depths:
            raise InputError(outcome.reason)
        tracks[candidate].take(outcome)
        report(so_far())
    return so_far()


def split_for(graph: Graph, kind: SplitKind, seed: int) -> Split:
    split = split_graph(graph, kind, seed)
    if split is None:
        raise InputError(f"This graph is too small for a comparison. {why_not_split(graph)}")
    if not (split.validation.targets.n_edges and split.test.targets.n_edges):
        raise InputError(
            "No held-out edge joins a user and an item that training sees, so nothing can be "
            "measured. Choose another split, or raise the minimum degree."
        )
    return split


class Track:
    """One candidate's way through the sweep: trials one by one, then a test for each seed."""

    def __init__(
        self, candidate: Candidate, sweep: Sweep, split: Split, source: Sequence[str] = ()
    ) -> None:
        self.candidate, self._sweep, self._split, self._source = candidate, sweep, split, source
        self.start = sweep.settings(candidate, split.train)
        self.search = Search(self.start, sweep.trials)
        self.seeds = sweep.seeds if isinstance(self.start, GradientSettings) else 1
        self.total, self.done = self.search.trials + self.seeds - 1, 0
        self.ready: list[tuple[int, Task]] = []  # each with its seed's number
        self.repeats: dict[int, Repeat] = {}
        self.result: Result | None = None
        self.refusal: str | None = None
        self._best: Trial | None = None
        self._propose()

    def take(self, outcome: Trial | Scored | Refused) -> None:
        if self.refusal:
            return
        if isinstance(outcome, Refused):
            self.refusal, self.result, self.ready, self.done = outcome.reason, None, [], self.total
        elif isinstance(outcome, Trial):
            if self.search.record(outcome.validation):
                self._best = outcome
            self.done += self._propose()  # the last trial counts once the best has been scored
        else:
            self.done += 1
            self._add_repeat(outcome)

    def doing(self) -> str:
        title, trials = self.candidate.title, self.search.trials
        if self.done < trials:
            return f"Tuning {title}: trial {self.done + 1} of {trials}"
        return f"Training {title}: seed {self.done - trials + 2} of {self.seeds}"

    def _propose(self) -> bool:
        device = self._sweep.device
        if settings := self.search.propose():
            self.ready = [(0, partial(try_settings, self.candidate, settings, device))]
            return True
        assert self._best
        self.ready = [(0, partial(score, self._best, device))]
        for number in range(1, self.seeds):
            settings = changed(self._best.settings, seed=self._sweep.seed + number)
            self.ready.append((number, partial(fit_and_score, self.candidate, settings, device)))
        return False

    def _add_repeat(self, scored: Scored) -> None:
        trial, test = scored.trial, self._split.test
        whole, last = (
            None if lists is None else Evaluation(test, test.users, lists)
            for lists in (scored.lists, scored.last_layer_lists)
        )
        assert whole
        self.repeats[trial.settings.seed - self._sweep.seed] = Repeat(
            whole,
            last,
            trial.validation,
            trial.record.seconds["train"],
            trial.record.still_improving,
        )
        # Seeds pair up by position, so one that finishes early waits for those before it.
        unbroken = next(number for number in range(self.seeds + 1) if number not in self.repeats)
        if unbroken:
            result = self.result or self._first_result()
            self.result = replace(result, repeats=tuple(self.repeats[n] for n in range(unbroken)))

    def _first_result(self) -> Result:
        best, split = self._best, self._split
        assert best
        self._best = None
        best.record.test, best.record.source = self.repeats[0].summary, list(self._source)
        model = best.model(split, "cpu" if self._sweep.device == "cpu" else "auto")
        run = Run(model, split.data, split, best.record)
        return Result(self.candidate.title, run, (), self.search.setting, tuple(self.search.tried))
