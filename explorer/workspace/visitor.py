"""A workspace, with the jobs that add to it and whatever else lasts only while the app runs."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from explorer.comparison.comparison import Comparison
from explorer.comparison.request import Sweep
from explorer.comparison.sweep import Training, compare
from explorer.errors import InputError
from explorer.formats.files import File
from explorer.kernels.memory import return_memory
from explorer.locations import workspace_file
from explorer.progress import Progress
from explorer.runs import library
from explorer.runs.make import refitted
from explorer.runs.run import Run
from explorer.training.executor import Executor
from explorer.workspace.dataset import Dataset
from explorer.workspace.entries import ComparisonEntry, RunEntry, run_id
from explorer.workspace.jobs import Job, Jobs
from explorer.workspace.live import Trainings
from explorer.workspace.plan import Plan, counting_steps, plan_key
from explorer.workspace.race import Race
from explorer.workspace.reading import Reader
from explorer.workspace.workspace import Workspace, new_comparison_id

IDLE_HOURS = 8  # after which a guest's workspace is dropped
MOST_GUESTS = 500
MOST_UNASKED_RUNS = 100
MOST_UNASKED_BYTES = 500_000_000
DEFAULT_RUN = "default"  # in place of an entry's id
_BYTES_PER_EDGE = 60  # a run's own split and adjacency
_SWEEP_SECONDS, _TIDYING_SECONDS = 60, 3


class _Unasked(NamedTuple):
    data: str
    run: Run
    size: int


class Visitor:
    """The owner of this machine, or one guest's browser."""

    def __init__(self, workspace: Workspace | None = None, is_owner: bool = False) -> None:
        self.workspace, self.is_owner = workspace or Workspace(), is_owner
        self.jobs = Jobs()
        self.trainings = Trainings(self.workspace, self.jobs)
        self.reader = Reader(self.workspace, self.jobs, offline=not is_owner)
        self.seen, self.has_left = time.monotonic(), False
        self.unopened: str | None = None  # why the owner's workspace is not the one on disk
        self._unasked: dict[str, _Unasked] = {}  # by plan; they can be trained again
        self._races: dict[str, Race] = {}  # by the key of the data set
        self.compared: set[str] = set()  # such keys; no comparison starts unasked on them
        self._lock = threading.Lock()

    @property
    def problem(self) -> str | None:
        damage = None
        if self.workspace.store.damaged_rows or self.workspace.damaged():
            damage = "Some of your stored work is damaged. Workspace, in the top bar, shows which."
        return self.unopened or self.workspace.store.problem or damage

    def entry(self, run: Run) -> RunEntry | None:
        entry = self.workspace.entries.get(run_id(run.record))
        return entry if isinstance(entry, RunEntry) else None

    def label(self, run: Run) -> str:
        """What tells this run from others of its model and K."""
        return entry.label if (entry := self.entry(run)) else "default run"

    def title(self, run: Run) -> str:
        return f"{library.model_title(run.settings.model, run.settings.layers)}, {self.label(run)}"

    def entries_like(self, plan: Plan) -> list[RunEntry]:
        """The kept runs with the plan's data, model, K and seed, newest first."""
        wanted = plan.model, plan.layers, plan.seed
        runs = self.workspace.runs(plan.dataset)
        return [run for run in runs if (run.model, run.layers, run.seed) == wanted]

    def run_of(self, plan: Plan) -> Run | None:
        """A finished run of exactly this plan."""
        if unasked := self._unasked.get(plan.key):
            return unasked.run
        entries = (e for e in self.entries_like(plan) if e.inputs == plan.key and not e.stopped)
        return self.workspace.run(entry) if (entry := next(entries, None)) else None

    def own_run_like(self, plan: Plan, picked: str | None = None) -> Run | None:
        """The run that was picked, or else the newest that finished."""
        entries = [] if picked == DEFAULT_RUN else self.entries_like(plan)
        entries = [e for e in entries if e.id == picked] or [e for e in entries if e.is_whole]
        return self.workspace.run(entries[0]) if entries else None

    def unasked_runs(self, dataset: Dataset) -> list[Run]:
        """Newest first."""
        return [each.run for each in reversed(self._unasked.values()) if each.data == dataset.key]

    def add_unasked(self, plan: Plan, run: Run) -> None:
        weights = sum(tensor.nbytes for tensor in run.model.state_dict().values())
        added = _Unasked(plan.dataset.key, run, weights + _BYTES_PER_EDGE * run.data.n_edges)
        with self._lock:
            held = self._unasked | {plan.key: added}
            while len(held) > MOST_UNASKED_RUNS or (
                len(held) > 1 and sum(each.size for each in held.values()) > MOST_UNASKED_BYTES
            ):
                del held[next(iter(held))]
            self._unasked = held

    def train(self, plans: Sequence[Plan], slot: str | None = None) -> Job[None]:
        """Train the plans in turn. With a `slot`, nobody asked, and the runs are not kept."""

        def work(job: Job[None]) -> None:
            for plan in plans:
                if self.run_of(plan):
                    continue
                if (run := plan.train_in(job)).record.stopped:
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
        """Each result is kept as it comes, in a new entry or in the `unfinished` one.

        Those of `runs` that fit are not trained again. The default runs that it makes are handed
        to the other pages, and are listed in the workspace if the comparison `is_asked` for.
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
                    race.take_step(news, job)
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
        for estimate in self.jobs.under("estimate", dataset.key):
            if estimate.running:
                self.jobs.discard(estimate)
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
        with self._lock:
            self._unasked = {key: each for key, each in self._unasked.items() if key != plan.key}

    def refit_of(self, dataset: Dataset, run: Run) -> Run | None:
        id = run_id(run.record)
        entry = next((each for each in self.workspace.runs(dataset) if each.inputs == id), None)
        return self.workspace.run(entry) if entry else None

    def refit(self, dataset: Dataset, run: Run) -> Job[None]:
        """If the run is saved in the library, its refit is saved beside it."""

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
        jobs = self.jobs.under()
        for graph in graphs:
            self.reader.dismiss(graph.id)
        for key in data:
            self.trainings.forget(key)
        for job in jobs:
            is_a_file = job.key[0] == "export" and not job.running  # it may be the workspace's
            if is_a_file or any(part in data or part in ids for part in job.key):
                self.jobs.discard(job)
        with self._lock:
            self._unasked = {k: each for k, each in self._unasked.items() if each.data not in data}
            self._races = {k: each for k, each in self._races.items() if not each.job.is_discarded}
        self.workspace.delete(*ids)
        ending = [job for job in jobs if job.is_discarded]
        threading.Thread(target=_return_memory_after, args=(ending,), daemon=True).start()


def _return_memory_after(jobs: list[Job[Any]]) -> None:
    time.sleep(_TIDYING_SECONDS)  # the tab lets go of its graph only as it is drawn again
    while jobs:
        jobs.pop().wait()
    return_memory()


class Visitors:
    """Everyone who uses this copy of the app."""

    def __init__(self) -> None:
        self._owner: Visitor | None = None
        self._guests: dict[str, Visitor] = {}
        self._lock = threading.RLock()
        self._sweeper: threading.Thread | None = None

    def owner(self) -> Visitor:
        with self._lock:
            if self._owner is None:
                try:
                    self._owner = Visitor(Workspace(workspace_file()), is_owner=True)
                except InputError as error:
                    self._owner = Visitor(is_owner=True)
                    self._owner.unopened = f"{error} What you make now lasts until the app ends."
            return self._owner

    def guest(self, token: str) -> Visitor:
        with self._lock:
            if self._sweeper is None:
                self._sweeper = threading.Thread(target=self._keep_sweeping, daemon=True)
                self._sweeper.start()
            if token not in self._guests:
                self._make_room()
                self._guests[token] = Visitor()
            return self._guests[token]

    def sweep(self) -> None:
        """Drop the guests who have been idle for too long."""
        with self._lock:
            for token, guest in list(self._guests.items()):
                if time.monotonic() - guest.seen > IDLE_HOURS * 3600:
                    self._drop(token)

    def _make_room(self) -> None:
        if len(self._guests) < MOST_GUESTS:
            return
        empty = [
            (guest.seen, token)
            for token, guest in self._guests.items()
            if not (guest.workspace.entries or any(job.running for job in guest.jobs.under()))
        ]
        if not empty:
            raise InputError(f"This app already holds the work of {MOST_GUESTS} visitors.")
        self._drop(min(empty)[1])

    def _drop(self, token: str) -> None:
        guest = self._guests.pop(token)
        guest.has_left = True
        guest.jobs.stop_all()

    def _keep_sweeping(self) -> None:
        while True:
            time.sleep(_SWEEP_SECONDS)
            self.sweep()
            return_memory()  # each time, as a closed tab lets go of its guest only minutes later
