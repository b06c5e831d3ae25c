"""Data on its way in. It becomes the visitor's graph only once it has been read without fault."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import streamlit as st

from explorer.datasets.catalogue import Entry
from explorer.datasets.load import File, Loaded, as_published, load
from explorer.datasets.portrait import rating_histogram
from explorer.errors import InputError
from explorer.formats.detect.columns import choose_columns
from explorer.formats.detect.forms import read_item_table, read_table
from explorer.formats.detect.values import read_numbers
from explorer.formats.options import DataOptions
from explorer.formats.table import Table
from explorer.graph.split import split_graph
from explorer.ui import hosting
from explorer.ui.state import current
from explorer.ui.store import Dataset
from explorer.ui.widgets.text import safe
from explorer.workspace.jobs import Job

PASTED = "Pasted text"
LAYOUT_OPTIONS = ("format", "encoding", "separator", "header", "sheet", "decimal")
PREVIEW_ROWS = 50
_JOB = "load"


@dataclass(frozen=True, eq=False)
class Draft:
    """A source, the choices made for it, and how far reading it got."""

    source: File | Entry
    items: File | None = None
    options: DataOptions = field(default_factory=DataOptions)
    table: Table | None = None  # kept so that another filter does not mean parsing again
    preview: pd.DataFrame | None = None
    item_columns: tuple[str, ...] = ()
    choices: dict[str, str] = field(default_factory=dict)
    ratings: dict[float, int] = field(default_factory=dict)
    loaded: Loaded | None = None
    error: InputError | None = None

    @property
    def name(self) -> str:
        return self.source.title if isinstance(self.source, Entry) else self.source.name


def shown() -> Draft | None:
    """The latest attempt, or else the draft behind the graph that has been picked since."""
    state = current()
    draft, graph_then = state.store.kept.get("draft", (None, None))
    if graph_then is state.dataset:
        return draft
    return state.dataset.details if isinstance(state.dataset.details, Draft) else None


def is_reading() -> bool:
    return current().store.jobs.get(_JOB) is not None


def start(draft: Draft) -> None:
    """Read in the background; `finish` takes the result."""
    offline = hosting.is_shared()
    try:
        current().store.jobs.start(_JOB, lambda job: _read(draft, job, offline))
    except InputError as error:
        _remember(replace(draft, error=error))


def change(draft: Draft, **choices: Any) -> None:
    """Read the same source under other choices."""
    if choices.keys() & {"format", "separator", "header", "sheet"}:  # these make other columns
        columns = [name for name in draft.options.changed() if name.endswith("_column")]
        choices = dict.fromkeys([*columns, "min_rating"]) | choices
    table = None if choices.keys() & set(LAYOUT_OPTIONS) else draft.table
    try:
        start(Draft(draft.source, draft.items, replace(draft.options, **choices), table))
    except InputError as error:
        _remember(replace(draft, error=error))


def finish() -> None:
    """Wait for any reading, with its progress on show, and switch to the graph if it worked."""
    jobs = current().store.jobs
    if (job := jobs.get(_JOB)) is None:
        return
    if not job.wait(0.4):
        bar = st.empty()
        st.button("Cancel", key="cancel_load", on_click=jobs.discard, args=(_JOB,))
        while not job.wait(0.2):
            share, doing = job.progress or (0.0, "Waiting for a turn")
            bar.progress(share, safe(doing))
    jobs.discard(_JOB)
    if job.result is None:
        st.error(safe(job.error or "Reading was stopped."))
        return
    if job.result.loaded:
        _use(job.result, job.result.loaded)
    _remember(job.result)
    st.rerun()  # the top bar names the graph


def _remember(draft: Draft) -> None:
    current().store.kept["draft"] = draft, current().dataset


def _use(draft: Draft, loaded: Loaded) -> None:
    state, options = current(), draft.options
    items = ["--items", draft.items.name] if draft.items else []
    dataset = Dataset(
        draft.name,
        loaded.graph,
        "catalogue" if isinstance(draft.source, Entry) else "upload",
        options.split,
        loaded.test,
        words=() if draft.name == PASTED else (draft.source.name, *items, *options.words()),
        details=replace(draft, table=None),
    )
    state.use(dataset, keep_selection=state.dataset.name == dataset.name)


def _read(draft: Draft, job: Job[Draft], offline: bool) -> Draft:
    def downloading(done: int, total: int) -> None:
        if job.stop.is_set():
            raise InterruptedError
        job.report((done / total if total else 0.0, f"Downloading: {done / 1e6:.1f} MB"))

    source, options = draft.source, draft.options
    try:
        job.report((0.0, f"Opening {draft.name}"))
        files = source.fetch(downloading, offline) if isinstance(source, Entry) else []
        job.report((0.1, f"Reading {draft.name}"))
        table = draft.table or read_table(files[0] if files else source, options)
        draft = replace(
            draft, table=table, preview=table.sample.head(PREVIEW_ROWS), choices=table.layout
        )
        items = read_item_table(draft.items, options) if draft.items else table.items
        draft = replace(draft, item_columns=tuple(items.columns) if items else ())
        # Known before the graph is, so that a filter that leaves nothing can still be undone.
        roles = choose_columns(table, replace(options, title_column=None, category_column=None), [])
        columns = {f"{role}_column": name for role, name in roles.items()}
        draft = replace(draft, choices=table.layout | columns)
        if "rating" in roles:
            ratings = read_numbers(table.rows[roles["rating"]], options.decimal)
            draft = replace(draft, ratings=rating_histogram(ratings))
        job.report((0.5, f"Building the graph from {len(table.rows):,} rows"))
        loaded = load(table, items, options)
        if options.split != "auto":
            split_graph(loaded.graph, options.split)  # refused now, not when training starts
        if isinstance(source, Entry):
            loaded = as_published(loaded, source, files)
        return replace(draft, loaded=loaded, choices=loaded.choices)
    except InputError as error:
        return replace(draft, error=error.with_traceback(None))
