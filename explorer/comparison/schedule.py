"""The order in which a sweep's trainings start, and how they share the machine.

The depths come first, then the further seeds that the verdict needs, and then the other models.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from threading import Event, Lock, Semaphore
from typing import NamedTuple

import torch

from explorer.comparison.bench import Bench
from explorer.comparison.comparison import Comparison
from explorer.comparison.request import Candidate
from explorer.comparison.results import Repeat, Result
from explorer.comparison.work import Outcome, Work, run_remotely, run_work, scored
from explorer.errors import InputError
from explorer.graph.limits import free_memory
from explorer.kernels.devices import choose_device
from explorer.progress import Progress
from explorer.recommenders.registry import model_class
from explorer.recommenders.settings import StepSettings
from explorer.runs.make import inputs_of
from explorer.runs.run import Run
from explorer.runs.storage import unpack_run
from explorer.training.executor import Task, use_threads
from explorer.training.loop import Step

Key = tuple[Candidate, int]  # a training's candidate, and the number of its seed
_SHARE_OF_MEMORY = 0.7  # of what is free, for all the trainings that run at once


class Training(NamedTuple):
    """A step of a candidate's first seed. It is reported from that training's own thread."""

    candidate: Candidate
    step: Step
    stop: Event  # is set when the sweep ends, so a listener that waits must watch it


class Schedule:
    """Hands out a sweep's trainings as tasks, and gathers their outcomes in `so_far`."""

    def __init__(
        self, start: Comparison, source: Sequence[str], progress: Progress, on_cluster: bool
    ) -> None:
        sweep, graph = start.sweep, start.bench.edges.sized_by
        self.so_far, self._sweep, self._bench = start, sweep, start.bench
        self._source, self._progress, self._on_cluster = source, progress, on_cluster
        self._began = time.perf_counter()
        self._settings = {each: sweep.settings(each, graph) for each in sweep.candidates(graph)}
        self._stepped = {c for c, its in self._settings.items() if isinstance(its, StepSettings)}
        self._bytes = {
            each: model_class(each.model).memory_needed(graph, settings)
            for each, settings in self._settings.items()
        }
        self._cores, self._memory = torch.get_num_threads(), _SHARE_OF_MEMORY * free_memory()
        self._on_card = choose_device(sweep.device).type != "cpu"
        self._free_cores, self._queue = Semaphore(self._cores), Lock()
        self._running: set[Key] = set()
        self._repeats: dict[Key, Repeat] = {}
        self._runs: dict[Candidate, Run] = {}
        self._skipped: dict[Candidate, str] = {}
        start.bench.prepare()

    def reuse(self, runs: Iterable[Run]) -> None:
        """Take any finished run that has a candidate's very inputs as its first seed."""
        whole = (run for run in runs if run.test_lists is not None and not run.record.stopped)
        known = {run.record.inputs: run for run in whole if run.record.validation is not None}
        sweep, bench, progress = self._sweep, self._bench, Progress(stop=self._progress.stop)
        for each, settings in self._settings.items():
            if run := known.get(inputs_of(bench.edges, settings, sweep.trials, sweep.score_all)):
                self._runs[each] = run
                self.take(scored(Work(each, 0, sweep, settings), run, bench, progress))

    def next_task(self) -> Task | None:
        ready = (key for key in self._left() if key not in self._running and self._may_start(*key))
        key = next(ready, None)
        if key is None or not self._has_room(key):
            return None
        self._running.add(key)
        work = Work(*key, self._sweep, self._settings[key[0]])
        if work.number:
            run = self._runs[work.candidate]
            work = replace(work, settings=run.settings, steps=run.record.steps)
        return partial(run_remotely if self._on_cluster else self._run_here, work)

    def take(self, outcome: Outcome) -> None:
        candidate, number, test = outcome.work.candidate, outcome.work.number, self._bench.test
        self._running.discard((candidate, number))
        if outcome.refusal and candidate in self._sweep.depths:
            raise InputError(outcome.refusal)
        if outcome.refusal:
            self._skipped[candidate] = outcome.refusal
        elif outcome.lists is not None:
            if candidate not in self._runs:
                self._runs[candidate] = self._new_run(outcome)
            record = self._runs[candidate].record
            self._repeats[candidate, number] = replace(
                Repeat.of(test, outcome.lists),
                rungs={title: Repeat.of(test, it).test for title, it in outcome.ablation.items()},
                validation=record.validation or 0.0,
                seconds=outcome.seconds,
                still_improving=record.still_improving,
            )
        self.report()

    def report(self) -> None:
        kept = [each for each in self._settings if each in self._runs and each not in self._skipped]
        self.so_far = replace(self.so_far, results={each: self._result(each) for each in kept})
        done, left = len(self._repeats) + len(self._skipped), self._left()
        self.so_far = replace(
            self.so_far,
            skipped=dict(self._skipped),
            done=done,
            total=done + len(left),
            doing=self._doing(*left[0]) if left else "Keeping the results",
            seconds=time.perf_counter() - self._began,
        )
        self._tell(self.so_far)

    def _left(self) -> list[Key]:
        """The unfinished trainings, in the order in which they should start."""
        depths, further = self._sweep.depths, range(1, self._sweep.most_seeds)
        keys = [(each, 0) for each in self._settings]
        keys += [(each, number) for each in self._repeated() for number in further]
        # Models with steps take longest, so they go before the closed forms.
        keys.sort(key=lambda key: (key[0] not in depths, key[1] > 0, key[0] not in self._stepped))
        return [key for key in keys if key not in self._repeats and key[0] not in self._skipped]

    def _repeated(self) -> list[Candidate]:
        """The candidates that get further seeds. This can change until each has a result."""
        found, sweep = self.so_far, self._sweep
        rows = [*found.asked, *map(found.counterpart, found.asked), found.base]
        if found.outside:
            rows.append(found.best)
        compared = {each for each, result in found.results.items() if result in rows}
        compared |= {sweep.depths[0], self._best_depth()}
        for each in self._settings:
            if each.variant:
                compared |= {each, each._replace(variant="")}
        wanted = self._stepped if sweep.seeds else self._stepped & compared
        return [each for each in self._settings if each in wanted]

    def _best_depth(self) -> Candidate:
        deepest = self._sweep.depths[-1]
        return deepest._replace(layers=self.so_far.best_depth or deepest.layers)

    def _may_start(self, candidate: Candidate, number: int) -> bool:
        depths, finished = self._sweep.depths, self._runs.keys() | self._skipped.keys()
        depths_are_in = finished.issuperset(depths)
        if not number:
            return candidate in depths or depths_are_in or self._on_cluster
        if candidate not in self._runs:
            return False
        # A further seed waits until it is certain that the verdict will compare its row.
        if self._sweep.seeds or candidate == depths[0] or finished.issuperset(self._settings):
            return True
        return depths_are_in and candidate == self._best_depth()

    def _has_room(self, key: Key) -> bool:
        if self._on_cluster or not self._running:
            return True
        keys = [*self._running, key]
        if self._on_card or sum(self._bytes[each] for each, _ in keys) > self._memory:
            return False
        is_in_race = key[0] in self._sweep.depths and not key[1]
        return is_in_race or sum(self._threads(*each) for each in keys) <= self._cores

    def _threads(self, candidate: Candidate, number: int) -> int:
        """It does not depend on what else is running, since it changes the weights' last digits."""
        depths = self._sweep.depths
        if self._on_card or (candidate not in depths and self._stepped.issubset(depths)):
            return self._cores  # Closed forms use cores well, if no long training needs them.
        at_once = len(depths) if candidate in depths and not number else 2
        fitting = int(self._memory // max(self._bytes[candidate], 1))
        return max(1, self._cores // max(1, min(at_once, fitting)))

    def _run_here(self, work: Work, bench: Bench, stop: Event) -> Outcome:
        """All depths start together, so that a listener can keep them in step.

        More busy threads than cores would lose a quarter of their time to Python's lock. So
        trainings take turns at the cores, a step at a time.
        """
        use_threads(self._threads(work.candidate, work.number), self._cores)
        has_core, waited = False, 0.0

        def listener(_: str, __: float | None, step: Step | None) -> None:
            nonlocal has_core, waited
            if step is None:
                return
            began = time.perf_counter()
            if has_core:
                self._free_cores.release()
                has_core = False
            if not work.number:
                self._tell(Training(work.candidate, step, stop))
            with self._queue:  # Without it, this thread would take back the core that it gave up.
                has_core = self._free_cores.acquire()
            # Step 0 begins a fit, and only the last fit is timed.
            waited = time.perf_counter() - began + (waited if step.step else 0)

        try:
            outcome = run_work(work, bench, Progress(listener, stop))
        finally:
            if has_core:
                self._free_cores.release()
        return replace(outcome, seconds=max(0.0, outcome.seconds - waited))

    def _new_run(self, outcome: Outcome) -> Run:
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
        tuned = next((name for name in run.model.tunes if name in run.record.trials), None)
        tried = tuple(run.record.trials[tuned]) if tuned else ()
        return Result(candidate.title, tuple(repeats), run, tuned, tried)

    def _doing(self, candidate: Candidate, number: int) -> str:
        if number:
            return f"Training {candidate.title}: seed {number + 1} of {self._sweep.most_seeds}"
        return f"Training {'the depths' if candidate in self._sweep.depths else candidate.title}"

    def _tell(self, news: Comparison | Training) -> None:
        so_far = self.so_far
        self._progress.part(so_far.doing).report(so_far.done / so_far.total, news)
