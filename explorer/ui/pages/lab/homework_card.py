"""The card that prints homework."""

from functools import partial

import streamlit as st

from explorer.graph.graph import Graph
from explorer.lab import homework
from explorer.ui.pages.lab.card import Card
from explorer.ui.pages.lab.choices import pick
from explorer.ui.state import current
from explorer.ui.widgets.controls import control, row, seed_control
from explorer.workspace.selection import whole_number

_MOST_VARIANTS = 200
_GRAPHS = {"new": "A new one for each", "this": "This graph"}


def _show(graph: Graph) -> None:
    state = current()
    seed, unfit = state.seed, homework.why_not_printable(graph)
    with row():
        count = whole_number(state.link.get("variants"), _MOST_VARIANTS, 30) or 1
        looks = {"min_value": 1, "max_value": _MOST_VARIANTS, "width": 130}
        choose = partial(state.choose, "variants")
        control(st.number_input, "Variants", key="variants", value=count, on_change=choose, **looks)
        chosen = pick("Graph", "homework_on", _GRAPHS, disabled=bool(unfit), help=unfit)
        given = graph if chosen == "this" and not unfit else None
        with st.container(width=130):
            seed_control()
        st.download_button(
            "Download the homework and its key",
            lambda: homework.archive(count, seed, given),
            f"homework-seed-{seed}.zip",
            on_click="ignore",
            icon=":material/print:",
            key="lab_homework",
        )
    st.html(f"<style>{homework.STYLE}</style>")
    st.html(homework.questions_html(homework.variant(1, seed, given)))


HOMEWORK = Card(
    "Print homework",
    "Each variant has the four exercises, with numbers of its own, on one page. This is the first.",
    _show,
    any_size=True,
)
