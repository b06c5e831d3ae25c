"""Data on its way in. It becomes the visitor's graph only once it has been read without fault."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from explorer.datasets.catalogue import catalogue
from explorer.datasets.load import File, Loaded, as_published, load, load_test
from explorer.datasets.portrait import portray, rating_histogram
from explorer.errors import InputError
from explorer.formats.detect.values import read_numbers
from explorer.formats.options import EACH_ROW, RULES, flag
from explorer.formats.reading import Reading
from explorer.formats.sources import read_table
from explorer.formats.table import Table
from explorer.workspace.dataset import Dataset, Origin
from explorer.workspace.jobs import Job, Jobs
from explorer.workspace.workspace import Workspace

PASTED = "Pasted text"
LAYOUT_OPTIONS = ("format", "encoding", "separator", "header", "sheet", "decimal")
PREVIEW_ROWS = 50
MOST_DRAFTS = 4
MOST_RULE_VALUES = 12


@dataclass(frozen=True, eq=False)
class Draft:
    """How far reading an origin got."""

    origin: Origin
    preview: pd.DataFrame | None = None
    item_columns: tuple[str, ...] = ()
    choices: dict[str, str] = field(default_factory=dict)
    ratings: dict[float, int] = field(default_factory=dict)
    loaded: Loaded | None = None
    error: InputError | None = None
    rules: tuple[str, ...] = ()  # such as "event=view", for each column of few values
    usual_split: str | None = None  # what `auto` comes to


@dataclass(frozen=True)
class Attempt:
    origin: Origin
    job: Job[Draft]
    meanwhile: Draft | None  # the one before, so that the controls can stay


def name_of(origin: Origin) -> str:
    source = origin.source
    if isinstance(source, File):
        return source.name
    return catalogue()[source].title if source in catalogue() else source


def changed(origin: Origin, **choices: Any) -> Origin:
    """The same source under other choices."""
    if choices.keys() & {"format", "separator", "header", "sheet"}:  # these make other columns
        columns = [name for name in origin.options.changed() if name.endswith("_column")]
        choices = (
            dict.fromkeys([*columns, "tags_from", "min_rating", "fill_down", *RULES]) | choices
        )
    return replace(origin, options=replace(origin.options, **choices))


def with_items(origin: Origin, items: File | None) -> Origin:
    """The same source with another item table. Only the choices about that table are dropped."""
    about_items = [name for name in origin.options.changed() if name.startswith("items_")]
    about_items += ["title_column", "category_column"] if origin.items or items else []
    return changed(replace(origin, items=items), **dict.fromkeys(about_items))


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

        def work(job: Job[Draft]) -> Draft:
            draft = self._read(Draft(origin), job)
            with self._workspace.shelf.changing():
                if draft.loaded and not job.stop.is_set():
                    self._keep(id, _dataset(origin, draft.loaded))
            return draft

        with self._lock:
            title, key = f"Reading {name_of(origin)}", ("read", id, origin)
            before = self.attempt(id)
            meanwhile = (before.job.result or before.meanwhile) if before else None
            started = self._jobs.start(key, title, work, slot=("read", id))
            attempt = Attempt(origin, started, meanwhile and replace(meanwhile, origin=origin))
            others = {other: each for other, each in self._attempts.items() if other != id}
            for other in [key for key in others if not others[key].job.running][:-MOST_DRAFTS]:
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
        if (before := self._workspace.dataset(id)) is None:
            self._workspace.add_graph(dataset, id=id)
        elif before.origin != dataset.origin:
            self._workspace.edit_graph(id, lambda _: dataset)

    def _read(self, draft: Draft, job: Job[Draft]) -> Draft:
        def downloading(done: int, total: int) -> None:
            job.advance(f"Downloading: {done / 1e6:.1f} MB", done / total if total else 0.0)

        origin, name = draft.origin, name_of(draft.origin)
        source, options = origin.source, origin.options
        try:
            job.say(f"Opening {name}")
            entry = catalogue().get(source) if isinstance(source, str) else None
            if isinstance(source, str) and not entry:
                raise InputError(f'The catalogue has no "{source}".')
            files = entry.fetch(downloading, self._offline) if entry else []
            job.advance(f"Reading {name}", 0.1)
            table = self._table(files[0] if files else source, origin, job)
            draft = replace(draft, preview=table.sample.head(PREVIEW_ROWS), choices=table.layout)
            draft = replace(draft, rules=_likely_rules(table))
            job.advance(f"Building the graph from {len(table.rows):,} rows", 0.5)
            readings: dict[str, Reading] = {}
            links: dict[str, Any] = {
                "user_links": origin.user_links,
                "item_links": origin.item_links,
            }
            try:
                loaded = load(table, origin.items, options, readings=readings, **links)
            finally:  # so that a filter that leaves nothing can still be undone
                columns = readings["items"].columns if "items" in readings else ()
                draft = replace(
                    draft, item_columns=tuple(columns), choices=readings["data"].choices
                )
                if name := readings["data"].roles.get("rating", ""):
                    ratings = read_numbers(table.rows[name], options.decimal)
                    draft = replace(draft, ratings=rating_histogram(ratings))
            if entry:
                loaded = as_published(loaded, entry, files)
            if origin.test:
                loaded = replace(loaded, test=load_test(origin.test, loaded))
            job.advance("Measuring the graph", 0.8)
            usual = None
            if loaded.graph.n_edges:  # a split that cannot be made is refused here, not later
                portray(loaded.graph, options.split, 0, loaded.test)
                usual = portray(loaded.graph, "auto", 0, loaded.test).split
            kind = usual.kind if usual else None
            return replace(draft, loaded=loaded, choices=loaded.choices, usual_split=kind)
        except InputError as error:
            return replace(draft, error=error.with_traceback(None))

    def _table(self, source: object, origin: Origin, job: Job[Draft]) -> Table:
        layout = [getattr(origin.options, name) for name in LAYOUT_OPTIONS]
        inputs = origin.source, layout, origin.options.user_column == EACH_ROW
        if (parsed := self._parsed) is None or parsed[0] != inputs:
            self._parsed = parsed = None  # frees a large one before the next is made
            parsed = inputs, read_table(source, origin.options)
            self._parsed = None if job.stop.is_set() else parsed
        return parsed[1]


def _likely_rules(table: Table) -> tuple[str, ...]:
    values = {name: table.sample[name].dropna().unique() for name in table.columns[:100]}
    few = {name: seen for name, seen in values.items() if len(seen) <= MOST_RULE_VALUES}
    return tuple(f"{name}={value}" for name, seen in few.items() for value in sorted(seen))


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
