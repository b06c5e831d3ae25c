"""Lists under the visitor's filters: one on the page, and everyone's as a file."""

import io
import json
from functools import partial
from typing import Any

import streamlit as st

from explorer.formats.exports import MOST_SHEET_ROWS, table_bytes, write_pieces
from explorer.graph.graph import Graph
from explorer.graph.ids import find, some_of
from explorer.progress import Progress
from explorer.runs.filters import categories_of, offered_items
from explorer.runs.run import Run
from explorer.runs.serving import BASES, everyones_lists, is_ascii, recommend
from explorer.runs.similar import similar
from explorer.ui.state import current, whole_number
from explorer.ui.widgets import controls
from explorer.ui.widgets.download import download
from explorer.ui.widgets.text import safe, showing_errors

USUAL_TOP, MOST_TOP = 10, 1000
MOST_ROWS = 20_000_000  # a download is built in memory
QUICK_ROWS, QUICK_SHEET_ROWS, QUICK_SCORES = 500_000, 20_000, 20_000_000  # about a second's work
_FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}
_KINDS = {"recommendations": "User", "neighbours": "Item"}
_NOTE = "filters"


def export_lists(run: Run) -> None:
    graph, row = run.data, controls.row()
    with row:
        kind = controls.switch("A list for each", "lists-of", _KINDS, key="export_kind")
        top = _top_control()
        filters, unknown = _filters(graph)
    repeats, of_items = filters.pop("allow_repeats", False), kind == "neighbours"
    with showing_errors():
        offered = len(offered_items(graph, **filters))
        filters |= {} if of_items else {"allow_repeats": repeats}
        with row:
            _for_everyone(run, kind, top, filters, min(top, offered))
        with controls.row():
            node = _node(graph, of_items)
            one = (similar if of_items else recommend)(run, node, top, **filters)
            bases = sorted(set(one.get("basis", ())) - {"model"})
            remarks = [f"“{basis}” marks {BASES[basis]}." for basis in bases]
            if offered < graph.n_items:
                remarks.append(f"{offered:,} of {graph.n_items:,} items pass the filters.")
            if unknown:
                remarks.append(f"The filters name items that this graph lacks: {some_of(unknown)}.")
            st.caption(safe(" ".join(remarks)))
        hidden = [] if bases else ["basis"]
        if graph.titles.equals(graph.item_ids):
            hidden.append("title")
        st.dataframe(
            one.iloc[:, 1:].drop(columns=hidden, errors="ignore"),
            hide_index=True,
            row_height=26,
            width="content",
            height=26 * min(len(one), 10) + 38,
            column_config={"score": st.column_config.NumberColumn(format="%.3f")},
        )


def _top_control() -> int:
    state = current()
    top = whole_number(state.link.get("lists-top"), MOST_TOP, USUAL_TOP) or USUAL_TOP
    controls.control(
        st.number_input,
        "Top N",
        key="export_top",
        value=top,
        on_change=partial(state.choose, "lists-top"),
        min_value=1,
        max_value=MOST_TOP,
        width=70,
    )
    return top


def _for_everyone(run: Run, kind: str, top: int, filters: dict[str, Any], length: int) -> None:
    state, graph, of_items = current(), run.data, kind == "neighbours"
    lists, format = graph.n_items if of_items else graph.n_users, state.choice("format", _FORMATS)
    controls.select(
        f"All {lists:,} as",
        _FORMATS,
        key="export_format",
        value=format,
        on_change=partial(state.choose, "format"),
        width=110,
    )
    rows, is_sheet = lists * length, format == "xlsx"
    if rows > (most := MOST_SHEET_ROWS if is_sheet else MOST_ROWS):
        other = "choose CSV or Parquet" if is_sheet else "use the command line"
        st.caption(f"{rows:,} rows are over the {most:,} that fit. Lower N, or {other}.")
        return
    most = QUICK_SHEET_ROWS if is_sheet else QUICK_ROWS
    download(
        f"{kind}.{format}",
        partial(_neighbours if of_items else _lists, run, top, format, filters),
        key=f"export_{kind}",
        inputs=(run.record.id, top, filters),
        is_quick=rows <= most and lists * graph.n_items <= QUICK_SCORES,
    )


def _node(graph: Graph, of_items: bool) -> str:
    """The id of the user or item whose list is shown."""
    state, kind = current(), "item" if of_items else "user"
    ids, index = (graph.item_ids, state.item) if of_items else (graph.user_ids, state.user)
    shown = ids[int(graph.item_degrees.argmax()) if index is None else index]

    def pick(typed: str) -> None:
        if of_items:
            state.select_item(graph.item_index(typed))
        else:
            state.select_user(graph.user_index(typed))

    controls.control(
        st.text_input,
        f"The list of {kind}",
        key=f"export_{kind}",
        value=shown,
        on_change=pick,
        width=130,
    )
    return shown


def _lists(run: Run, top: int, format: str, filters: dict[str, Any], progress: Progress) -> bytes:
    _, pieces = everyones_lists(run, top, progress.part("Ranking"), **filters)
    write_pieces(pieces, file := io.BytesIO(), format, is_ascii(run))
    return file.getvalue()


def _neighbours(
    run: Run, top: int, format: str, filters: dict[str, Any], progress: Progress
) -> bytes:
    return table_bytes(similar(run, top=top, watch=progress.part("Ranking"), **filters), format)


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
            on_change=lambda wanted: keep("repeats", "yes" if wanted else ""),
            disabled=not has_repeats,
            help="By how often and how lately they took it. It needs data with repeats.",
        )
    return filters, unknown
