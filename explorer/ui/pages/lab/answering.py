"""The answer sheet that all exercises share."""

from collections.abc import Hashable, Sequence

import pandas as pd
import streamlit as st

from explorer.explanation.layers import Vectors
from explorer.graph.nodes import node_name
from explorer.lab.marking import MOST_CHARACTERS, Question
from explorer.ui.pages.lab.choices import hides_working
from explorer.ui.state import current
from explorer.ui.widgets.text import safe

_LARGEST_ENTRY = 100.0


def given_vectors(start: Vectors, nodes: Sequence[int]) -> Vectors:
    """Show these nodes' starting vectors for editing, and return `start` with the edits."""
    graph, axes = current().graph, ["x", "y"]
    table = pd.DataFrame(start[list(nodes)], columns=axes)
    table.insert(0, "Starting vector of", [node_name(graph, node) for node in nodes])
    entry = st.column_config.NumberColumn(
        min_value=-_LARGEST_ENTRY, max_value=_LARGEST_ENTRY, required=True, width=70
    )
    edited = st.data_editor(
        table,
        column_config=dict.fromkeys(axes, entry),
        disabled=[table.columns[0]],
        hide_index=True,
        row_height=27,
        key=f"lab_vectors_{hash((graph.digest, tuple(nodes), start.tobytes()))}",
    )
    start = start.copy()
    start[list(nodes)] = edited[axes].fillna(0).to_numpy(float)
    return start


def answer_sheet(questions: Sequence[Question], about: Hashable, hint: str) -> bool:
    """Whether the answers are out: all right, or the working shown. A new `about` clears them."""
    sheet, right = hash((current().graph.digest, about)), 0
    with st.form("lab_answers", border=True):
        for number, question in enumerate(questions):
            right += _ask(question, f"lab_answer_{sheet}_{number}")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button("Check", type="primary")
            st.caption(hint)
    solved = right == len(questions)
    if hides_working():
        if solved:
            st.container(key="lab_finding").markdown(":green[**All right.**]")
        return solved
    shown = st.toggle("Show the working", key=f"lab_working_{sheet}", disabled=solved)
    if solved or shown:
        with st.container(key="lab_finding"):
            lines = [safe(question.working) for question in questions]
            st.markdown("  \n".join([":green[**All right.**]"] * solved + lines))
    return solved or shown


def _ask(question: Question, key: str) -> bool:
    """One row: the question, a box for each number, and the mark. Returns whether it is right."""
    axes = ("x", "y") if len(question.answer) > 1 else ("",)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(safe(question.label), width=150)
        texts = [
            st.text_input(
                safe(f"{question.label} {axis}"),
                max_chars=MOST_CHARACTERS,
                placeholder=axis,
                label_visibility="collapsed",
                autocomplete="off",
                key=key + axis,
                width=110,
            )
            for axis in axes
        ]
        if not "".join(texts).strip():
            return False
        mark = question.mark(texts)
        sign = ":green[**✓**]" if mark.right else ":red[**✗**]"
        st.markdown(f"{sign} {safe(mark.message)}", width="content")
    return mark.right
