"""A workspace, with the jobs that add to it and whatever else lasts only while the app runs."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from explorer.comparison.comparison import Comparison
from explorer.comparison.request import Sweep
from explorer.comparison.schedule import Training
from explorer.comparison.sweep import compare
from explorer.formats.files import File
from explorer.kernels.memory import return_memory
from explorer.progress import Progress
from explorer.runs import library
from explorer.runs.make import refitted
from explorer.runs.run import Run
from explorer.training.executor import Executor
from explorer.workspace.dataset import Dataset, example_dataset
from explorer.workspace.entries import ComparisonEntry, RunEntry, run_id
from explorer.workspace.jobs import Job, Jobs, Result
from explorer.workspace.live import Trainings
from explorer.workspace.memory import Cache
from explorer.workspace.plan import Plan, counting_steps, plan_key
from explorer.workspace.race import Race
from explorer.workspace.reading import Reader
from explorer.workspace.sharing import computed_once
from explorer.workspace.workspace import Workspace, new_comparison_id

DEFAULT_RUN = "default"  # in place of an entry's id
_BYTES_PER_EDGE = 60  # a run's own split and adjacency
_BYTES_PER_RUN = 1_000_000  # its Python objects, and what pages derive from it
LARGE_FILE_BYTES = 1_000_000
_TIDYING_SECONDS = 3  # a tab lets go of a deleted graph only as it is drawn again

_training_at_once = threading.Lock()


class Visitor:
    """The owner of this machine, or one guest's browser."""

    def __init__(self, workspace: Workspace | None = None, is_owner: bool = False) -> None:
        self.workspace, self.is_owner = workspace or Workspace(), is_owner
        self.jobs = Jobs()
        self.trainings = Trainings(self.workspace, self.jobs)
        self.reader = Reader(self.workspace, self.jobs, offline=not is_owner)
        self.usage, self.has_left = self.jobs.usage, False
        self.unopened: str | None = None  # why the owner's workspace is not the one on disk
        # The runs that pages trained by themselves, by the keys of their data set and their plan.
        self._unasked: Cache[tuple[str, str], Run] = Cache()
        self._races: dict[str, Race] = {}  # by the key of the data set
        self.compared: set[str] = set()  # no comparison starts unasked on these data sets
        self._lock = threading.Lock()

    @property
    def problem(self) -> str | None:
        damage = None
        if self.workspace.store.damaged_rows or self.workspace.damaged():
            damage = "Some of your stored work is damaged. Workspace, in the top bar, shows which."
        return self.unopened or self.workspace.store.problem or damage

    def shared(
        self,
        dataset: Dataset,
        inputs: str,
        work: Callable[[Job[Result]], Result],
        job: Job[Any],
    ) -> Result | None:
        """`work(job)`, which on a built-in example is computed once for all guests.

        The data set and `inputs` must decide the result, which nobody may change. If `job` is
        stopped, this may return the results so far, or None.
        """
        if self._shares(dataset):
            return computed_once((dataset.id, inputs), work, self.jobs.usage, job)
        return work(job)

    def _shares(self, dataset: Dataset) -> bool:
        is_example = dataset.source == "example" and dataset is example_dataset(dataset.name)
        return is_example and not self.is_owner

    def entry(self, run: Run) -> RunEntry | None:
        entry = self.workspace.entries.get(run_id(run.record))
        return entry if isinstance(entry, RunEntry) else None

    def label(self, run: Run) -> str:
        """The words that tell this run from others of its model and K."""
        return entry.label if (entry := self.entry(run)) else "default run"

    def title(self, run: Run) -> str:
        return f"{library.model_title(run.settings.model, run.settings.layers)}, {self.label(run)}"

    def entries_like(self, plan: Plan) -> list[RunEntry]:
        """The stored runs with the plan's data, model, K and seed, newest first."""
        wanted = plan.model, plan.layers, plan.seed
        runs = self.workspace.runs(plan.dataset)
        return [run for run in runs if (run.model, run.layers, run.seed) == wanted]

    def run_of(self, plan: Plan) -> Run | None:
        """A finished run of exactly this plan."""
        if run := self._unasked.get((plan.dataset.key, plan.key)):
            return run
        entries = (e for e in self.entries_like(plan) if e.inputs == plan.key and not e.stopped)
        return self.workspace.run(entry) if (entry := next(entries, None)) else None

    def own_run_like(self, plan: Plan, picked: str | None = None) -> Run | None:
        """The run that was picked, or else the newest that finished."""
        entries = [] if picked == DEFAULT_RUN else self.entries_like(plan)
        entries = [e for e in entries if e.id == picked] or [e for e in entries if e.is_whole]
        return self.workspace.run(entries[0]) if entries else None

    def unasked_runs(self, dataset: Dataset) -> list[Run]:
        """The runs that pages trained by themselves on this data, newest first."""
        runs = [run for (data, _), run in self._unasked.items() if data == dataset.key]
        return sorted(runs, key=lambda run: run.record.created, reverse=True)

    def add_unasked(self, plan: Plan, run: Run) -> None:
        weights = sum(tensor.nbytes for tensor in run.model.state_dict().values())
        size = weights + _BYTES_PER_EDGE * run.data.n_edges + _BYTES_PER_RUN
        self._unasked.add((plan.dataset.key, plan.key), run, size)

    def trained(self, plan: Plan, job: Job[Any] | None = None) -> Run | None:
        """Train in this job, or else at once. Returns None if the job is stopped."""
        if self._shares(plan.dataset):
            run = computed_once((plan.dataset.id, plan.key), plan.train_in, self.jobs.usage, job)
            # A guest may name their run, so each gets a record of their own.
            return run and replace(run, record=run.record.model_copy(deep=True))
        if job is None:
            with _training_at_once:  # small trainings side by side would only fight for the GIL
                return plan.train()
        run = plan.train_in(job)
        return None if run.record.stopped else run

    def train(self, plans: Sequence[Plan], slot: str | None = None) -> Job[None]:
        """Train the plans in turn. A page that starts this by itself names a `slot`.

        Those runs are cached, and not stored.
        """

        def work(job: Job[None]) -> None:
            for plan in plans:
                if self.run_of(plan):
                    continue
                if not (run := self.trained(plan, job)):
                    return
                if slot:
                    self.add_unasked(plan, run)
                else:
                    self.workspace.add_run(plan.dataset, run, plan.key)

        if not slot:
            self.workspace.require_room()
        what = plans[0].title if len(plans) == 1 else f"{len(plans)} depths"
        title = f"Training {what} on {plans[0].dataset.title}"
        return self.jobs.start(self.training_key(plans), title, work, slot)

    @staticmethod
    def training_key(plans: Sequence[Plan]) -> tuple[str, ...]:
        return "train", plans[0].dataset.key, *(plan.key for plan in plans)

    def race_on(self, dataset: Dataset) -> Race | None:
        """The latest comparison of this data since the app started, unless it was deleted."""
        return self._races.get(dataset.key)

    def compare(
        self,
        dataset: Dataset,
        sweep: Sweep,
        executor: Callable[[], AbstractContextManager[Executor]],
        lists: Sequence[File] = (),
        runs: Sequence[Run] = (),
        unfinished: ComparisonEntry | None = None,
        is_asked: bool = True,
    ) -> None:
        """Start a comparison, and store each result as it comes, in a new or `unfinished` entry.

        Any of `runs` that match are not trained again. Other pages get the default runs that it
        makes, which are also stored if the comparison `is_asked` for.
        """
        race = Race(unfinished.id if unfinished else new_comparison_id(), sweep)
        kept, handed_over = self.workspace.comparison(unfinished).done if unfinished else 0, set()

        def keep(so_far: Comparison) -> None:
            nonlocal kept
            if so_far.results and so_far.done > kept:
                self.workspace.add_comparison(dataset, so_far, race.id)
                kept = so_far.done
            for run in (each.run for each in so_far.results.values()):
                if run not in handed_over:
                    handed_over.add(run)
                    self._hand_over(dataset, run, is_asked)

        def work(job: Job[None]) -> None:
            def hear(doing: str, share: float | None, news: Comparison | Training) -> None:
                if isinstance(news, Training):
                    race.take_step(news)
                elif not job.is_discarded:
                    keep(race.take_results(news))
                race.say(doing, share, job)

            with executor() as running:
                compare(
                    dataset.graph,
                    sweep,
                    split=dataset.split,
                    test=dataset.test,
                    lists=list(lists),
                    source=dataset.words,
                    runs=runs,
                    executor=running,
                    progress=Progress(hear, job.stop),
                )

        self.workspace.require_room()
        with self._lock:
            # Frames are large, so those of the races that have ended make way.
            going = {key: each for key, each in self._races.items() if each.job.running}
            if dataset.key not in going:
                title = f"Comparing on {dataset.title}"
                race.job = self.jobs.start(("compare", dataset.key, race.id), title, work)
                self._races = going | {dataset.key: race}
                self.compared.add(dataset.key)

    def _hand_over(self, dataset: Dataset, run: Run, is_asked: bool) -> None:
        plan = Plan(dataset, run.settings.model, run.settings.layers, run.settings.seed)
        known = self.run_of(plan)
        if not plan_key(dataset, run) or (known and self.entry(known)):
            return
        if not is_asked:
            self.add_unasked(plan, run)
            return
        self.workspace.add_run(dataset, run, plan.key)
        self._unasked.drop(lambda key: key[1] == plan.key)

    def refit_of(self, dataset: Dataset, run: Run) -> Run | None:
        id = run_id(run.record)
        entry = next((each for each in self.workspace.runs(dataset) if each.inputs == id), None)
        return self.workspace.run(entry) if entry else None

    def refit(self, dataset: Dataset, run: Run) -> Job[None]:
        """Start a refit on all edges. If the run is saved as a folder, so is its refit."""

        def work(job: Job[None]) -> None:
            again = refitted(run, counting_steps(job, "Refitting"))
            if again is not run:
                self.workspace.add_run(dataset, again, run_id(run.record))
                if self.is_owner and library.kept_folder(run):
                    library.keep_run(again)

        self.workspace.require_room()
        key = "refit", dataset.key, run.record.id
        return self.jobs.start(key, f"Refitting {self.title(run)}", work)

    def delete(self, *ids: str) -> None:
        """Delete entries. A graph takes with it all work on it, and its memory is handed back."""
        graphs = [graph for graph in self.workspace.graphs() if graph.id in ids]
        data = {each.data for graph in graphs for each in self.workspace.goes_with(graph.id)}
        data |= {graph.data for graph in graphs}
        data -= {graph.data for graph in self.workspace.graphs() if graph not in graphs}
        for graph in graphs:
            self.reader.dismiss(graph.id)
        for key in data:
            self.trainings.forget(key)
        for job in self.jobs.under():
            is_a_file = job.key[0] == "export" and not job.running  # it may hold what is deleted
            if is_a_file or any(part in data or part in ids for part in job.key):
                self.jobs.discard(job)
        self._unasked.drop(lambda key: key[0] in data)
        with self._lock:
            self._races = {k: each for k, each in self._races.items() if not each.job.is_discarded}
        self.workspace.delete(*ids)
        tidying = threading.Timer(_TIDYING_SECONDS, return_memory)
        tidying.daemon = True
        tidying.start()

    def release_files(self) -> None:
        """Let go of the large files that ended jobs have read or made. Nothing stored is lost."""
        for job in self.jobs.under("export"):
            if len(job.result or b"") > LARGE_FILE_BYTES:
                self.jobs.discard(job)
        for job in self.jobs.under("read"):
            attempt = self.reader.attempt(id := str(job.key[1]))
            source = attempt and not attempt.job.running and attempt.origin.source
            if isinstance(source, File) and len(source.contents) > LARGE_FILE_BYTES:
                self.reader.dismiss(id)
