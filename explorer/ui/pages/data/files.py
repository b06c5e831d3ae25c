"""The graph's files, one at a time, and the choices that filter and split it."""

from functools import partial

import streamlit as st

from explorer.datasets.portrait import SPLIT_NAMES, portray
from explorer.formats.links import tag_sources
from explorer.formats.options import NO_COLUMN
from explorer.graph.split_kinds import chosen_day
from explorer.ui.pages.data import draft
from explorer.ui.pages.data.draft import change
from explorer.ui.widgets.controls import control, day_control, select, switch
from explorer.ui.widgets.file_panel import show_file, show_trouble
from explorer.ui.widgets.text import FILE_LABELS, OPTION_LABELS, safe
from explorer.workspace.dataset import Dataset
from explorer.workspace.reading import Draft, name_of


def show_refusal(shown: Draft) -> None:
    kind, origin = shown.refused, shown.origin
    assert shown.error
    show_trouble(kind, shown.error, origin.options.of(kind), partial(change, kind))
    st.caption("Meanwhile, the graph in use stays as it was.")


def show_files(shown: Draft) -> None:
    origin, kind = shown.origin, "data"
    names = {"data": name_of(origin)} | {kind: each.name for kind, each in shown.readings.items()}
    names |= {kind: file.name for kind, file in origin.companions.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(names) > 1:
            labels = {kind: label for kind, label in FILE_LABELS.items() if kind in names}
            kind = switch("File", "file", labels, shown.refused, label_visibility="collapsed")
        if kind in origin.companions:
            st.caption(safe(names[kind]), width="content")
            st.button("Remove", key=f"remove_{kind}", on_click=draft.remove, args=(kind,))
    with st.container(gap="xsmall", key=f"{kind}_file"):
        if kind in shown.readings:
            show_file(shown.readings[kind], origin.options.of(kind), partial(change, kind))
        else:
            st.caption("It is read once the files before it have been.")


def show_choices(shown: Draft) -> None:
    """A choice that was refused keeps its control, so that it can be put right."""
    options, dataset = shown.origin.options, shown.dataset or draft.in_use()
    with st.container(horizontal=True):
        if dataset:
            _split(dataset, options.split)
        if dataset or options.min_degree:
            control(
                st.number_input,
                OPTION_LABELS["min_degree"],
                key="min_degree",
                value=options.min_degree,
                on_change=lambda fewest: change(min_degree=fewest or 0),
                min_value=0,
                help="Users and items with fewer are removed, until the rest all have enough.",
                width=170,
            )
        if len(shown.ratings) > 1:
            _lowest_rating(shown.ratings, options.min_rating)
        columns, chosen = tag_sources(dataset.graph) if dataset else [], options.tags_from
        if columns or chosen:
            control(
                st.selectbox,
                OPTION_LABELS["tags_from"],
                list(dict.fromkeys([NO_COLUMN, *columns, chosen or NO_COLUMN])),
                key="tags_from",
                value=chosen or NO_COLUMN,
                on_change=lambda name: change(tags_from=None if name == NO_COLUMN else name),
                help="Its values become tags: nodes through which items pass messages.",
                width=122,
            )


def _lowest_rating(ratings: dict[float, int], chosen: float | None) -> None:
    levels, rows = list(ratings), list(ratings.values())
    labels = {
        level: f"{level:g} ({sum(rows[place:]) / sum(rows):.0%} of rows)"
        for place, level in enumerate(levels)
    }
    select(
        OPTION_LABELS["min_rating"],
        labels,
        key="min_rating",
        value=chosen if chosen in levels else levels[0],
        on_change=lambda level: change(min_rating=None if level == levels[0] else level),
        help="An edge means “liked”, so low ratings are often better left out.",
        width=170,
    )


def _split(dataset: Dataset, asked: str) -> None:
    graph, has_test = dataset.graph, dataset.test is not None
    summary = portray(graph, "auto", 0, dataset.test).split if graph.n_edges else None
    usual = summary.kind if summary else None
    if has_test:
        kinds, why = ["published"], "This graph comes with its own test edges."
    elif graph.times is None:
        kinds, why = ["random"], "Any other split needs a time column."
    else:
        kinds = ["date", "time", "random"]
        why = "A per-user split lets the model see other users' futures; one date does not."

    def pick(kind: str) -> None:
        """The usual split is stored as "auto", so that choosing it again finds its runs."""
        change(split="auto" if kind == usual else kind)

    day = chosen_day(asked)
    kind = "date" if day else usual if asked == "auto" else asked
    select(
        OPTION_LABELS["split"],
        {kind: SPLIT_NAMES[kind].capitalize() for kind in kinds},
        key="split",
        value=kind if kind in kinds else kinds[0] if len(kinds) == 1 else None,
        on_change=pick,
        disabled=len(kinds) == 1,
        help=why,
        width=220,
    )
    if kind == "date" and graph.dated and not has_test:
        day_control(
            "Test from",
            graph,
            day,
            key="split_day",
            on_change=lambda new: pick(str(new or "date")),
            help="Left empty, the newest tenth of the edges is tested. To test the lists that you "
            "serve today, give the day on which they were made.",
            width=150,
        )
