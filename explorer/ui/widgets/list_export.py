"""Downloading everyone's lists, or every item's neighbours, under the visitor's filters."""

import json
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from explorer.formats.exports import MOST_SHEET_ROWS, TABLE_FORMATS, table_bytes
from explorer.graph.graph import Graph
from explorer.graph.ids import find, some_of
from explorer.kernels.ranking import Watch
from explorer.runs.filters import categories_of, offered_items
from explorer.runs.run import Run
from explorer.runs.serving import recommend
from explorer.runs.similar import similar
from explorer.ui.state import current
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.text import action, safe, showing_errors
from explorer.workspace.dataset import digest_of
from explorer.workspace.jobs import Job

MOST_ROWS = 20_000_000  # a download is built in memory
# Streamlit gives a download three minutes, in silence. More work than this is done as a job first.
QUICK_ROWS, QUICK_SCORES = 50_000, 20_000_000
_FORMAT_NAMES = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}
_KINDS = {"recommendations": "Users", "neighbours": "Items"}
_NOTE = "filters"


@dataclass(frozen=True)
class _Export:
    run: Run
    kind: str
    top: int
    format: str
    filters: dict[str, Any]

    @property
    def lists(self) -> int:
        return self.run.data.n_items if self.kind == "neighbours" else self.run.data.n_users

    @property
    def key(self) -> tuple[str, str]:
        return "export", digest_of(
            self.run.record.id, self.kind, self.top, self.format, self.filters
        )

    def contents(self, watch: Watch | None = None) -> bytes:
        if self.kind == "neighbours":
            filters = {k: v for k, v in self.filters.items() if k != "allow_repeats"}
            table = similar(self.run, top=self.top, watch=watch, **filters)
        else:
            table = recommend(self.run, top=self.top, watch=watch, **self.filters)
        if watch:
            watch(1)
        return table_bytes(table, self.format)

    def work(self, working: Job[bytes | None]) -> bytes | None:
        def watch(done: float) -> None:
            if working.stop.is_set():
                raise InterruptedError
            working.say("Ranking" if done < 1 else "Writing the file", done)

        try:
            return self.contents(watch)
        except InterruptedError:
            return None


def export_lists(run: Run) -> None:
    graph, row, remarks = run.data, controls.row(), st.container(gap="xxsmall")
    with row:
        kind = controls.switch("A list for each of the", "lists-of", _KINDS, key="export_kind")
        top = st.number_input("Top N", 1, 1000, 10, key="export_top", width=120)
        names = {name: _FORMAT_NAMES[name] for name in TABLE_FORMATS}
        format = controls.switch("Format", "format", names, key="export_format")
        filters, unknown = _filters(graph)
    export = _Export(run, kind, top, format, filters)
    with remarks, showing_errors():
        if unknown:
            st.caption(safe(f"The filters name items that this graph lacks: {some_of(unknown)}."))
        offered = offered_items(graph, *map(filters.get, ("exclude", "only", "category")))
        if len(offered) < graph.n_items:
            st.caption(f"{len(offered):,} of {graph.n_items:,} items pass the filters.")
        rows = export.lists * min(top, len(offered))
        most = MOST_SHEET_ROWS if format == "xlsx" else MOST_ROWS
        if rows > most:
            other = "choose CSV or Parquet" if format == "xlsx" else "use the command line"
            st.caption(f"{rows:,} rows are more than the {most:,} that fit. Lower N, or {other}.")
            return
        with row:
            _offer(export, rows <= QUICK_ROWS and export.lists * graph.n_items <= QUICK_SCORES)


def _offer(export: _Export, is_quick: bool) -> None:
    making = current().jobs.get(export.key)
    made = making.result if making else None
    what = (
        "Neighbours of all {:,} items" if export.kind == "neighbours" else "Lists of all {:,} users"
    )
    label = what.format(export.lists)
    if is_quick or made:
        st.download_button(
            label,
            (lambda: made) if made else export.contents,
            f"{export.kind}.{export.format}",
            help="With your own ids and titles.",
            icon=":material/download:",
            type="primary" if made else "secondary",
            on_click="ignore",
            key=f"export_{export.kind}",
        )
    elif not job.follow(making, "export_stop"):
        st.button(
            f"Prepare the {label.lower()}", key="export_start", on_click=action(_start, export)
        )


def _start(export: _Export) -> None:
    state = current()
    for earlier in state.jobs.under("export"):
        if not earlier.running:  # each holds a whole file
            state.jobs.discard(earlier)
    state.jobs.start(export.key, f"Making lists on {state.dataset.title}", export.work)


def _filters(graph: Graph) -> tuple[dict[str, Any], list[str]]:
    """The graph's filters, as keywords of `recommend`; and the ids in them that it lacks."""
    state = current()
    kept = state.workspace.texts(state.dataset.id, _NOTE)

    def keep(name: str, text: str) -> None:
        texts = state.workspace.texts(state.dataset.id, _NOTE) | {name: text}
        state.workspace.write_note(state.dataset.id, _NOTE, json.dumps(texts))

    lines = {
        name: [each.strip() for each in text.splitlines() if each.strip()]
        for name, text in kept.items()
    }
    categories, has_repeats = categories_of(graph), graph.events.counts is not None
    filters: dict[str, Any] = {"allow_repeats": True} if has_repeats and kept.get("repeats") else {}
    unknown = []
    for name in filter(lines.get, ("exclude", "only")):
        found = find(graph.item_ids, lines[name])
        filters[name] = graph.item_ids[found[found >= 0]].tolist()
        unknown += [id for id, item in zip(lines[name], found, strict=True) if item < 0]
    if chosen := [name for name in lines.get("category", ()) if name in categories]:
        filters["category"] = chosen
    with st.popover(f"Filters ({len(filters)})" if filters else "Filters", key="export_filters"):
        labels = {"exclude": "Never offer", "only": "Offer only"}
        for column, (name, label) in zip(st.columns(2), labels.items(), strict=True):
            with column:
                controls.control(
                    st.text_area,
                    label,
                    key=f"export_{name}",
                    value=kept.get(name, ""),
                    on_change=partial(keep, name),
                    placeholder="One item id a line",
                )
        controls.control(
            st.multiselect,
            "Categories",
            dict.fromkeys([*chosen, *categories[: controls.MOST_LISTED]]),
            key="export_category",
            value=chosen,
            on_change=lambda names: keep("category", "\n".join(names)),
            placeholder="All" if categories else "These items have none",
            disabled=not categories,
        )
        controls.control(
            st.toggle,
            "Offer users what they already have, too",
            key="export_repeats",
            value="allow_repeats" in filters,
            on_change=lambda wanted: keep("repeats", "yes" * wanted),
            disabled=not has_repeats,
            help="By how often and how lately they took it. It needs data with repeats.",
        )
    return filters, unknown
