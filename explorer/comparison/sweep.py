"""The sweep: make a run of every candidate by the one protocol, and repeat some with more seeds."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any, NamedTuple

import torch

from explorer.comparison.bench import Bench
from explorer.comparison.comparison import Comparison
from explorer.comparison.fits import Outcome, Work, outcome_of, run_work
from explorer.comparison.outside import outside_rows
from explorer.comparison.request import Candidate, Sweep
from explorer.comparison.results import Repeat, Result, Row
from explorer.datasets.load import Loaded, unpacked
from explorer.errors import InputError, Stopped, note
from explorer.graph.graph import Graph
from explorer.graph.ids import some_of
from explorer.graph.limits import free_memory
from explorer.graph.split import Split, SplitKind
from explorer.kernels.devices import choose_device
from explorer.progress import Progress
from explorer.recommenders.registry import model_class
from explorer.recommenders.settings import StepSettings
from explorer.runs.make import inputs_of
from explorer.runs.run import Run
from explorer.runs.storage import unpack_run
from explorer.training.executor import Executor, SideBySide, Task
from explorer.training.loop import Step

_SHARE_OF_MEMORY = 0.7  # of what is free, for all the fits that run at once


class Training(NamedTuple):
    """Reported from a fit's own thread, after each step behind a candidate's run."""

    candidate: Candidate
    step: Step


def compare(
    graph: Graph | Loaded,
    sweep: Sweep | None = None,
    *,
    split: SplitKind | Split = "auto",
    test: Graph | Loaded | None = None,
    lists: Any = (),
    source: Sequence[str] = (),
    runs: Iterable[Run] = (),
    executor: Executor | None = None,
    stop: Event | None = None,
    report: Callable[[Comparison], None] | None = None,
    progress: Progress | None = None,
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
        runs: Runs that are already made. One with a row's very inputs is not trained again.
        executor: Where the trainings run; by default, here.
        stop: Setting it ends the sweep, and keeps what finished. So does an interrupt.
        report: Receives the comparison so far after every training.
        progress: In place of `report`, a `Progress`. It also receives a `Training` for each step.
        **chosen: Fields of `Sweep`, such as `models=["blend"]` or `at=[10, 20]`.
    """
    began, sweep = time.perf_counter(), replace(sweep or Sweep(), **chosen)
    bench = Bench.of(*unpacked(graph, split, test), sweep)
    start = Comparison(sweep, bench, outside=outside_rows(lists, bench, sweep.at))
    if sweep.allow_repeats:
        row = Row("Buy it again", (Repeat.of(bench.test, bench.buy_it_again()),))
        start = replace(start, buy_it_again=row)
    candidates = sweep.candidates(bench.edges.sized_by)
    titles = [each.title for each in candidates] + [row.title for row in start.rows]
    if twice := [title for title in titles if titles.count(title) > 1]:
        raise InputError(f'Two rows would have the title "{twice[0]}". Rename the model or file.')
    if sweep.against is not None and not start.titles_named(sweep.against, candidates):
        raise InputError(f'No row is "{sweep.against}". There are {some_of(titles, len(titles))}.')

    def listener(_: str, __: float | None, so_far: object) -> None:
        if report and isinstance(so_far, Comparison):
            report(so_far)

    progress = (progress or Progress(listener)).stopped_by(stop)
    on_cluster = executor is not None and type(executor) is not Executor
    schedule = _Schedule(start, candidates, source, progress, began, on_cluster)
    try:
        schedule.report()
        schedule.reuse(runs)
        running = executor if executor and on_cluster else SideBySide()
        for outcome in running.run(bench, schedule.next_task, progress.stop):
            schedule.take(outcome)
    except Stopped:
        pass
    except KeyboardInterrupt:
        if not schedule.so_far.best_depth:
            raise
        note("Interrupted. What had finished is kept.")
    return schedule.so_far


def repeated(comparison: Comparison, candidates: list[Candidate]) -> list[Candidate]:
    """Those that get further seeds: all if `seeds` is set, or else those that the verdict compares.

    Until every candidate has a result, which they are can still change.
    """
    sweep, asked = comparison.sweep, comparison.asked
    rows = [*asked, *map(comparison.counterpart, asked), comparison.base]
    if comparison.outside:
        rows.append(comparison.best)
    compared = {each for each, result in comparison.results.items() if result in rows}
    compared |= {sweep.depths[0], sweep.depths[0]._replace(layers=_best_depth(comparison))}
    for each in candidates:
        if each.variant:
            compared |= {each, each._replace(variant="")}
    return [each for each in candidates if sweep.seeds or each in compared]


def _best_depth(comparison: Comparison) -> int:
    return comparison.best_depth or comparison.sweep.depths[-1].layers


class _Schedule:
    """Decides what to train next, and gathers what has finished.

    All depths start together, and their further seeds come before any other model. On a CPU, fits
    run side by side as cores and memory allow. A card takes one at a time.
    """

    def __init__(
        self,
        start: Comparison,
        candidates: list[Candidate],
        source: Sequence[str],
        progress: Progress,
        began: float,
        on_cluster: bool,
    ) -> None:
        self.so_far, self._sweep, self._bench = start, start.sweep, start.bench
        self._source, self._progress, self._began = source, progress, began
        self._on_cluster, graph = on_cluster, start.bench.edges.sized_by
        self._settings = {each: start.sweep.settings(each, graph) for each in candidates}
        self._bytes = {
            each: model_class(each.model).memory_needed(graph, settings)
            for each, settings in self._settings.items()
        }
        self._cores, self._room = torch.get_num_threads(), _SHARE_OF_MEMORY * free_memory()
        self._on_card = choose_device(start.sweep.device).type != "cpu"
        self._running: dict[tuple[Candidate, int], int] = {}  # with its threads, by seed's number
        self._repeats: dict[tuple[Candidate, int], Repeat] = {}
        self._runs: dict[Candidate, Run] = {}
        self._skipped: dict[Candidate, str] = {}
        start.bench.prepare()

    def reuse(self, runs: Iterable[Run]) -> None:
        whole = (run for run in runs if run.test_lists is not None and not run.record.stopped)
        known = {run.record.inputs: run for run in whole if run.record.validation is not None}
        sweep, bench = self._sweep, self._bench
        for each, settings in self._settings.items():
            if run := known.get(inputs_of(bench.edges, settings, sweep.trials, sweep.score_all)):
                self._runs[each] = run
                self.take(outcome_of(each, 0, run, bench, Progress(stop=self._progress.stop)))

    def next_task(self) -> Task | None:
        ready = (key for key in self._left() if key not in self._running and self._may_start(*key))
        if (key := next(ready, None)) is None:
            return None
        candidate, number = key
        threads = self._threads(*key)
        if self._running and not (self._on_cluster or self._has_room(candidate, number, threads)):
            return None
        self._running[key] = threads
        work = Work(candidate, number, self._settings[candidate], self._sweep)
        if number:
            run = self._runs[candidate]
            work = replace(work, settings=run.settings, steps=run.record.steps)
        if self._on_cluster:
            return partial(run_work, replace(work, packs=True))
        listener = partial(self._hear, key)
        return partial(run_work, replace(work, listener=listener, threads=(threads, self._cores)))

    def take(self, outcome: Outcome) -> None:
        candidate, bench = outcome.candidate, self._bench
        self._running.pop((candidate, outcome.number), None)
        if outcome.refusal and candidate in self._sweep.depths:
            raise InputError(outcome.refusal)
        if outcome.refusal:
            self._skipped[candidate] = outcome.refusal
        elif outcome.lists is not None:
            if candidate not in self._runs:
                self._runs[candidate] = self._own_run(outcome)
            record = self._runs[candidate].record
            self._repeats[candidate, outcome.number] = replace(
                Repeat.of(bench.test, outcome.lists),
                rungs={
                    title: Repeat.of(bench.test, each).test for title, each in outcome.rungs.items()
                },
                validation=record.validation or 0.0,
                seconds=outcome.seconds,
                still_improving=record.still_improving,
            )
        self.report()

    def report(self) -> None:
        done = [each for each in self._settings if each in self._runs and each not in self._skipped]
        results = {each: self._result(each) for each in done}
        self.so_far = replace(self.so_far, results=results, skipped=dict(self._skipped))
        left = self._left()
        self.so_far = replace(
            self.so_far,
            done=len(self._repeats) + len(self._skipped),
            total=len(self._repeats) + len(self._skipped) + len(left),
            doing=self._doing(left),
            seconds=time.perf_counter() - self._began,
        )
        self._tell(self.so_far)

    def _left(self) -> list[tuple[Candidate, int]]:
        """Each unfinished fit's candidate and seed, in the order in which they should start."""
        depths, firsts = (
            self._sweep.depths,
            [it for it in self._settings if it not in self._skipped],
        )
        has_steps = {each for each in firsts if isinstance(self._settings[each], StepSettings)}
        fits = [(each, 0) for each in firsts]
        for each in repeated(self.so_far, firsts):
            fits += [(each, n) for n in range(1, self._sweep.most_seeds) if each in has_steps]
        # Among the other models, those with steps take longest.
        fits.sort(key=lambda fit: (fit[0] not in depths, fit[1] > 0, fit[0] not in has_steps))
        return [each for each in fits if each not in self._repeats]

    def _may_start(self, candidate: Candidate, number: int) -> bool:
        depths, finished = self._sweep.depths, self._runs.keys() | self._skipped.keys()
        depths_are_in = finished.issuperset(depths)
        if not number:
            return candidate in depths or depths_are_in or self._on_cluster
        # A further seed waits until it is certain that the verdict will compare its row.
        is_certain = (
            self._sweep.seeds
            or candidate == depths[0]
            or (
                depths_are_in
                and candidate in depths
                and candidate.layers == _best_depth(self.so_far)
            )
            or finished.issuperset(self._settings)
        )
        return candidate in self._runs and bool(is_certain)

    def _threads(self, candidate: Candidate, number: int) -> int:
        """Fixed beforehand, since the number of threads changes the weights' last digits."""
        is_in_race = candidate in self._sweep.depths and not number
        fitting = self._room // max(self._bytes[candidate], 1)
        at_once = 1 if self._on_card else min(len(self._sweep.depths) if is_in_race else 2, fitting)
        return max(1, self._cores // max(1, int(at_once)))

    def _has_room(self, candidate: Candidate, number: int, threads: int) -> bool:
        needed = self._bytes[candidate] + sum(self._bytes[each] for each, _ in self._running)
        if self._on_card or needed > self._room:
            return False
        is_in_race = candidate in self._sweep.depths and not number
        return is_in_race or threads + sum(self._running.values()) <= self._cores

    def _own_run(self, outcome: Outcome) -> Run:
        run, split = outcome.run, self._bench.split
        assert run
        if not isinstance(run, Run):
            device = "cpu" if self._sweep.device == "cpu" else "auto"
            run = unpack_run(*run, split.data, device, split=split)
        run.record.source = list(self._source)
        run.record.recipe = self._sweep.recipe_of(run.settings.model)
        return run

    def _result(self, candidate: Candidate) -> Result:
        """Seeds pair up by position, so one that finishes early waits for those before it."""
        repeats: list[Repeat] = []
        while repeat := self._repeats.get((candidate, len(repeats))):
            repeats.append(repeat)
        if (result := self.so_far.results.get(candidate)) and len(result.repeats) == len(repeats):
            return result
        run = self._runs[candidate]
        trials = run.record.trials
        tuned = next((name for name in type(run.model).tunes if name in trials), None)
        return Result(
            candidate.title, tuple(repeats), run, tuned, tuple(trials.get(tuned or "", ()))
        )

    def _doing(self, left: list[tuple[Candidate, int]]) -> str:
        if not left:
            return "Keeping the results"
        candidate, number = left[0]
        if number:
            return f"Training {candidate.title}: seed {number + 1} of {self._sweep.most_seeds}"
        return (
            "Training the depths"
            if candidate in self._sweep.depths
            else f"Training {candidate.title}"
        )

    def _hear(
        self, key: tuple[Candidate, int], _: str, __: float | None, step: Step | None
    ) -> None:
        if step and not key[1]:
            self._tell(Training(key[0], step))

    def _tell(self, news: Comparison | Training) -> None:
        so_far = self.so_far
        self._progress.part(so_far.doing).report(so_far.done / so_far.total, news)
