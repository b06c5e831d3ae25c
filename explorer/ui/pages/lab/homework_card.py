"""The card that prints homework."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.graph.graph import Graph
from explorer.lab import homework
from explorer.ui.pages.lab.choices import pick
from explorer.ui.pages.lab.exercise_cards import Exercise
from explorer.ui.state import current
from explorer.ui.widgets import controls

_GRAPHS = {"new": "A new one for each", "this": "This graph"}


def _homework(graph: Graph) -> None:
    seed, unfit = current().seed, homework.why_not_printable(graph)
    with controls.row():
        count = st.number_input(
            "Variants", 1, homework.MOST_VARIANTS, 30, key="lab_variants", width=130
        )
        looks: dict[str, Any] = {"required": True, "disabled": bool(unfit), "help": unfit}
        chosen = pick(st.segmented_control, "Graph", "homework_on", _GRAPHS, **looks)
        given = graph if chosen == "this" and not unfit else None
        with st.container(width=130):
            controls.seed_control()

        def offer(title: str, page: Callable[[homework.Variant], str]) -> None:
            def contents() -> str:
                pages = [page(variant) for variant in homework.variants(count, seed, given)]
                return homework.document(title, pages)

            name = f"{title.lower().replace(' ', '-')}-seed-{seed}.html"
            st.download_button(title, contents, name, on_click="ignore", icon=":material/print:")

        offer("Homework", homework.questions_html)
        offer("Answer key", homework.answers_html)
    (first,) = homework.variants(1, seed, given)
    st.html(f"<style>{homework.STYLE}</style>")
    with st.container(key="lab_preview"):
        st.html(homework.questions_html(first))


HOMEWORK = Exercise(
    "Print homework",
    "Each variant has the four exercises, with numbers of its own, on one page. This is the first.",
    _homework,
    any_size=True,
)
