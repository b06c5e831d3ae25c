"""Data on its way in. It becomes the visitor's graph only once it has been read without fault."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any

from explorer.datasets.catalogue import catalogue
from explorer.datasets.load import File, Loaded, load
from explorer.datasets.portrait import portray, rating_histogram
from explorer.errors import InputError
from explorer.formats.options import LAYOUT, NO_COLUMN, DataOptions, flag
from explorer.formats.reading import Reading
from explorer.formats.sources import read_table
from explorer.formats.table import Table
from explorer.formats.values import read_numbers
from explorer.progress import Progress
from explorer.workspace.dataset import Dataset, Origin
from explorer.workspace.jobs import Job, Jobs
from explorer.workspace.workspace import Workspace

PASTED = "Pasted text"


@dataclass(eq=False)
class Draft:
    """The outcome of reading an origin: a dataset or an error, and each file's reading so far."""

    origin: Origin
    readings: dict[str, Reading] = field(default_factory=dict)  # by kind of file
    dataset: Dataset | None = None
    error: InputError | None = None
    ratings: dict[float, int] = field(default_factory=dict)  # the number of rows at each

    @property
    def refused(self) -> str:
        """The kind of file that any error is about."""
        return next((kind for kind, each in self.readings.items() if each.error), "data")


@dataclass(frozen=True)
class Attempt:
    origin: Origin
    job: Job[Draft]
    meanwhile: Draft | None  # the previous draft, whose controls are shown while this one is read
    is_change: bool  # if not, it only describes the graph as it stands


def name_of(origin: Origin) -> str:
    source = origin.source
    if isinstance(source, File):
        return source.name
    return catalogue()[source].title if source in catalogue() else source


def changed(origin: Origin, kind: str = "data", /, **choices: Any) -> Origin:
    """Change one file's options. A filter or a split that needs a changed column is reset."""
    if kind == "data" and "rating_column" in choices:
        choices = {"min_rating": None} | choices
    if kind == "data" and choices.get("time_column") == NO_COLUMN:
        choices = {"split": "auto"} | choices
    return replace(origin, options=origin.options.choosing(kind, **choices))


def with_file(
    origin: Origin, kind: str, file: File | None, like: DataOptions | None = None
) -> Origin:
    """Replace or remove the file of this kind. Its options are reset, or taken from `like`."""
    names = [option.name for option in fields(DataOptions) if option.name.startswith(f"{kind}_")]
    if kind == "items":
        names += ["title_column", "category_column"]
        if like or file is None:
            names.append("tags_from")
    choices = {name: getattr(like or DataOptions(), name) for name in names}
    files: dict[str, Any] = {kind: file}
    return replace(origin, options=replace(origin.options, **choices), **files)


class Reader:
    """Reads a visitor's files in the background, each into the graph with a given id."""

    def __init__(self, workspace: Workspace, jobs: Jobs, offline: bool) -> None:
        self._workspace, self._jobs, self._offline = workspace, jobs, offline
        self._attempts: dict[str, Attempt] = {}  # the latest for each graph
        self._parsed: tuple[object, Table] | None = None  # so that a filter needs no new parsing
        self._lock = threading.Lock()

    def attempt(self, id: str) -> Attempt | None:
        return self._attempts.get(id)

    def start(self, id: str, origin: Origin) -> Attempt:
        """A graph is added, or changed, only by an attempt that works and is still the latest."""
        known = self._workspace.dataset(id)
        is_change = known is None or known.origin != origin

        def work(job: Job[Draft]) -> Draft:
            draft = Draft(origin)
            try:
                self._read(draft, job.progress)
            except InputError as error:
                # A file's own error names its options as its controls do.
                own = (each.error for each in draft.readings.values() if each.error)
                draft.error = next(own, error.with_traceback(None))
            with self._workspace.store.changing():
                if draft.dataset and is_change and not job.stop.is_set():
                    self._keep(id, draft.dataset)
            return draft

        with self._lock:
            title, key = f"Reading {name_of(origin)}", ("read", id, origin)
            before = self.attempt(id)
            meanwhile = (before.job.result or before.meanwhile) if before else None
            started = self._jobs.start(key, title, work, slot=("read", id))
            meanwhile = meanwhile and replace(meanwhile, origin=origin)
            attempt = Attempt(origin, started, meanwhile, is_change)
            others = {other: each for other, each in self._attempts.items() if other != id}
            # Drafts hold their files, so only one is kept for another tab's sake.
            for other in [key for key in others if not others[key].job.running][:-1]:
                self._jobs.discard(others.pop(other).job)
            if before and before.job is not attempt.job:
                self._jobs.discard(before.job)
            self._attempts = others | {id: attempt}
        return attempt

    def dismiss(self, id: str) -> None:
        with self._lock:
            if attempt := self.attempt(id):
                self._jobs.discard(attempt.job)
            self._attempts = {other: each for other, each in self._attempts.items() if other != id}
            self._parsed = None

    def _keep(self, id: str, dataset: Dataset) -> None:
        parsed, self._parsed = self._parsed, None  # it is freed if the workspace has no room
        if (before := self._workspace.dataset(id)) is None:
            self._workspace.add_graph(dataset, id=id)
        elif before.origin != dataset.origin:
            self._workspace.edit_graph(id, lambda _: dataset)
        self._parsed = parsed

    def _read(self, draft: Draft, progress: Progress) -> None:
        origin, options = draft.origin, draft.origin.options
        entry = catalogue().get(origin.source) if isinstance(origin.source, str) else None
        if isinstance(origin.source, str) and not entry:
            raise InputError(f'The catalogue has no "{origin.source}".')
        source: object = origin.source
        companions: dict[str, Any] = origin.companions
        if entry:
            downloading = progress.part("Downloading")
            source, *tests = entry.fetch(lambda n, of: downloading(n / (of or 1)), self._offline)
            companions = {"test": tests[0] if tests else None} | companions
        progress.part(f"Reading {name_of(origin)}")(0.1)
        table = self._table(source, origin, progress)
        progress.part("Building the graph")(0.5)
        try:
            loaded = load(table or source, options=options, readings=draft.readings, **companions)
        finally:  # so that a filter that leaves nothing can still be eased
            data = draft.readings.get("data")
            if table and data and (column := data.roles.get("rating")) in table.columns:
                with suppress(InputError):
                    ratings = read_numbers(table.rows[column], options.decimal)
                    draft.ratings = rating_histogram(ratings)
        if entry:
            loaded.readings["data"].notes.insert(0, entry.notice)
        progress.part("Measuring the graph")(0.8)
        if loaded.graph.n_edges:  # a split that cannot be made is refused here, not later
            for split in ("auto", options.split):  # the page shows both, from the cache
                portray(loaded.graph, split, 0, loaded.test)
        draft.dataset = _dataset(origin, loaded)

    def _table(self, source: object, origin: Origin, progress: Progress) -> Table | None:
        """Parse the source, or reuse its last table. On a refusal, `load` says what is wrong."""
        shaping = (*LAYOUT, "user_column", "item_column")
        inputs = origin.source, [getattr(origin.options, name) for name in shaping]
        if (parsed := self._parsed) is None or parsed[0] != inputs:
            self._parsed = parsed = None  # frees a large one before the next is made
            with suppress(InputError):
                parsed = inputs, read_table(source, Reading("data", origin.options))
            self._parsed = None if progress.stopped else parsed
        return parsed[1] if parsed else None


def _dataset(origin: Origin, loaded: Loaded) -> Dataset:
    source, options = origin.source, origin.options
    name = source.name if isinstance(source, File) else source
    files = [word for key, file in origin.companions.items() for word in (flag(key), file.name)]
    return Dataset(
        name_of(origin),
        loaded.graph,
        "upload" if isinstance(source, File) else "catalogue",
        options.split,
        loaded.test,
        words=() if name == PASTED else (name, *files, *options.words()),
        origin=origin,
    )
