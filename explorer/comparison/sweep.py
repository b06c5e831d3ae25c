"""The sweep: tune every candidate alike on validation edges, then score it once for each seed."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

from explorer.comparison.bench import Bench
from explorer.comparison.outside import outside_rows
from explorer.comparison.request import Candidate, Sweep
from explorer.comparison.results import Comparison, Repeat, Result, Row
from explorer.comparison.tasks import (
    Refused,
    Scored,
    Trial,
    attempt,
    fit_and_score,
    refit_and_score,
    score,
    try_settings,
)
from explorer.datasets.load import Loaded, unpacked
from explorer.errors import InputError, note
from explorer.graph.graph import Graph
from explorer.graph.ids import some_of
from explorer.graph.split import Split, SplitKind
from explorer.recommenders.builtin.lightgcn import LINK_SETTINGS
from explorer.recommenders.settings import StepSettings
from explorer.runs.run import Run
from explorer.training.executor import Executor, Task
from explorer.training.link_trials import with_links_chosen
from explorer.training.metrics import TOP
from explorer.training.recipes import changed
from explorer.training.tuning import Search, tuned_setting


def compare(
    graph: Graph | Loaded,
    sweep: Sweep | None = None,
    *,
    split: SplitKind | Split = "auto",
    test: Graph | Loaded | None = None,
    lists: Any = (),
    source: Sequence[str] = (),
    executor: Executor | None = None,
    stop: Event | None = None,
    report: Callable[[Comparison], None] | None = None,
    **chosen: Any,
) -> Comparison:
    """Tune models alike on one split of the graph, and score them and any outside lists.

    Args:
        graph: A graph, or what `load` returned, which brings its own split and test.
        sweep: What to compare, and with how much effort.
        split: "auto", "time", "random", "date", or a day such as "2011-11-09".
        test: Edges to test on, in place of a part of `graph`.
        lists: Outside lists, as for `evaluate`: one source, a list of them, or a dict by title.
            They need `test` or a day.
        source: DATA and its options as command words, for the runs' records.
        executor: Where the trainings run; by default, here.
        stop: Setting it ends the sweep, and keeps what finished. So does an interrupt.
        report: Receives the comparison so far after every training.
        **chosen: Fields of `Sweep`, such as `models=["blend"]` or `at=[10, 20]`.
    """
    began, sweep = time.perf_counter(), replace(sweep or Sweep(), **chosen)
    bench = Bench.of(*unpacked(graph, split, test), sweep)
    start = Comparison(sweep, bench, outside=outside_rows(lists, bench, sweep.at))
    if sweep.allow_repeats:
        row = Row("Buy it again", (Repeat.of(bench.test, bench.buy_it_again()),))
        start = replace(start, buy_it_again=row)
    tracks = {
        each: Track(each, sweep, bench, source) for each in sweep.candidates(bench.split.train)
    }
    titles = [each.title for each in tracks] + [row.title for row in start.rows]
    if twice := [title for title in titles if titles.count(title) > 1]:
        raise InputError(f'Two rows would have the title "{twice[0]}". Rename the model or file.')
    if sweep.against is not None and not start.titles_named(sweep.against, tracks):
        raise InputError(f'No row is "{sweep.against}". There are {some_of(titles, len(titles))}.')

    def next_task() -> Task | None:
        # Every candidate gets a first result before any gets a second.
        ready = [track for track in tracks.values() if track.ready]
        first = min(ready, key=lambda track: track.ready[0][0], default=None)
        return partial(attempt, first.candidate, first.ready.pop(0)[1]) if first else None

    def so_far() -> Comparison:
        waiting = [track for track in tracks.values() if track.done < track.total]
        nearest = min(waiting, key=lambda track: len(track.repeats), default=None)
        return replace(
            start,
            results={each: track.result for each, track in tracks.items() if track.result},
            skipped={each: track.refusal for each, track in tracks.items() if track.refusal},
            done=sum(track.done for track in tracks.values()),
            total=sum(track.total for track in tracks.values()),
            doing=nearest.doing() if nearest else "Keeping the results",
            seconds=time.perf_counter() - began,
        )

    report = report or (lambda _: None)
    report(so_far())
    try:
        for outcome in (executor or Executor()).run(bench, next_task, stop or Event()):
            candidate = (outcome.trial if isinstance(outcome, Scored) else outcome).candidate
            if isinstance(outcome, Refused) and candidate in sweep.depths:
                raise InputError(outcome.reason)
            tracks[candidate].take(outcome)
            report(so_far())
    except KeyboardInterrupt:
        if not so_far().best_depth:
            raise
        note("Interrupted. What had finished is kept.")
    return so_far()


class Track:
    """One candidate's way through the sweep: trials one by one, then a test for each seed."""

    def __init__(
        self, candidate: Candidate, sweep: Sweep, bench: Bench, source: Sequence[str] = ()
    ) -> None:
        self.candidate, self._sweep, self._bench, self._source = candidate, sweep, bench, source
        self.start = sweep.settings(candidate, bench.split.train)
        self.search = Search(
            self.start, tuned_setting(self.start, sweep.chosen(candidate)), sweep.trials
        )
        self.seeds = sweep.seeds if isinstance(self.start, StepSettings) else 1
        self._refits = bench.refits  # otherwise the best trial is the first seed's fit
        self.total, self.done = self.search.trials + self.seeds - 1 + self._refits, 0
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
            links = outcome.settings.model_dump(include={*LINK_SETTINGS})
            self.search.keep(with_links_chosen(self.start, links))  # the first trial chose them
            if self.search.record(outcome.validation):
                self._best = outcome
            # Without a refit, the last trial counts once the best has been scored.
            self.done += self._propose() or self._refits
        else:
            self.done += 1
            self._add_repeat(outcome)

    def doing(self) -> str:
        title, trials = self.candidate.title, self.search.trials
        if self.done < trials and self.search.setting:
            return f"Tuning {title}: trial {self.done + 1} of {trials}"
        seed = f": seed {len(self.repeats) + 1} of {self.seeds}" * (self.seeds > 1)
        return f"Training {title}{seed}"

    def _propose(self) -> bool:
        device = self._sweep.device
        if settings := self.search.propose():
            self.ready = [(0, partial(try_settings, self.candidate, settings, device))]
            return True
        assert self._best
        best, self.ready = self._best, []
        for number in range(self.seeds):
            settings = changed(best.settings, seed=self._sweep.seed + number)
            if self._refits:
                keep = number == 0 and self._bench.later is not None
                tuned = replace(best, settings=settings, weights={})
                task = partial(refit_and_score, tuned, keep, device)
            elif number:
                task = partial(fit_and_score, self.candidate, settings, device)
            else:
                task = partial(score, best, device)
            self.ready.append((number, task))
        return False

    def _add_repeat(self, scored: Scored) -> None:
        trial, test, last = scored.trial, self._bench.test, scored.last_layer_lists
        if self._bench.later and trial.settings.seed == self._sweep.seed:
            self._best = trial
        self.repeats[trial.settings.seed - self._sweep.seed] = replace(
            Repeat.of(test, scored.lists),
            last_layer=None if last is None else Repeat.of(test, last).test,
            rungs={title: Repeat.of(test, each).test for title, each in scored.rung_lists.items()},
            validation=trial.validation,
            seconds=trial.record.seconds["train"],
            still_improving=trial.record.still_improving,
        )
        # Seeds pair up by position, so one that finishes early waits for those before it.
        unbroken = next(number for number in range(self.seeds + 1) if number not in self.repeats)
        if unbroken:
            result = self.result or self._first_result()
            self.result = replace(result, repeats=tuple(self.repeats[n] for n in range(unbroken)))

    def _first_result(self) -> Result:
        best, bench, split = self._best, self._bench, self._bench.split
        assert best
        self._best, record = None, best.record
        record.source, record.recipe = (
            list(self._source),
            self._sweep.recipe_of(best.settings.model),
        )
        lists = None if bench.allow_repeats else self.repeats[0].test.lists
        record.test = None if lists is None else self.repeats[0].summary_at([TOP])
        device = "cpu" if self._sweep.device == "cpu" else "auto"
        model = best.model(split.data if bench.later else split.train, device)
        run = Run(model, split.data, None if bench.later else split, record, lists)
        return Result(self.candidate.title, (), run, self.search.setting, tuple(self.search.tried))
