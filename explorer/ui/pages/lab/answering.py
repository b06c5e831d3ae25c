"""The answer sheet that all exercises share. What is checked or edited is kept as a note."""

import json
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import streamlit as st

from explorer.explanation.layers import Vectors
from explorer.graph.nodes import node_name
from explorer.lab.marking import MOST_CHARACTERS, Question
from explorer.ui.pages.lab.choices import hides_working
from explorer.ui.state import current
from explorer.ui.widgets.text import safe
from explorer.workspace.dataset import digest_of

_LARGEST_ENTRY = 100.0


def given_vectors(start: Vectors, nodes: Sequence[int]) -> Vectors:
    """Show these nodes' starting vectors for editing, and return `start` with the edits."""
    state, axes = current(), ["x", "y"]
    graph, given = state.graph, start[list(nodes)]
    key = f"lab_vectors_{digest_of(graph.digest, nodes, given.tolist())}"
    if key not in st.session_state:  # new data would start the table afresh, so only on arrival
        st.session_state.lab_vectors = _kept_vectors(key, given)
    table = pd.DataFrame(st.session_state.lab_vectors, columns=axes)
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
        key=key,
    )
    start = start.copy()
    start[list(nodes)] = vectors = edited[axes].fillna(0).to_numpy(float)
    text = None if np.array_equal(vectors, given) else json.dumps(vectors.tolist())
    state.workspace.write_note(state.dataset.id, key, text)
    return start


def _kept_vectors(name: str, given: Vectors) -> Vectors:
    state = current()
    with suppress(ValueError, TypeError):
        kept = json.loads(state.workspace.note(state.dataset.id, name) or "")
        return np.array(kept, float).reshape(given.shape)
    return given


def answer_sheet(questions: Sequence[Question], about: object, hint: str) -> bool:
    """Whether the answers are out: all right, or the working shown. A new `about` clears them."""
    state, right = current(), 0
    graph, sheet = state.dataset.id, f"lab_answer_{digest_of(state.graph.digest, about)}"
    kept = state.workspace.texts(graph, sheet)

    def keep() -> None:
        typed = {k: text for k, text in st.session_state.items() if str(k).startswith(sheet)}
        state.workspace.write_note(graph, sheet, json.dumps(typed))

    with st.form("lab_answers", border=True):
        for number, question in enumerate(questions):
            right += _ask(question, f"{sheet}_{number}", kept)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button("Check", type="primary", on_click=keep)
            st.caption(hint)
    solved = right == len(questions)
    if hides_working():
        if solved:
            st.container(key="lab_finding").markdown(":green[**All right.**]")
        return solved
    shown = st.toggle("Show the working", key=f"working_{sheet}", disabled=solved)
    if solved or shown:
        with st.container(key="lab_finding"):
            lines = [safe(question.working) for question in questions]
            st.markdown("  \n".join([":green[**All right.**]"] * solved + lines))
    return solved or shown


def _ask(question: Question, key: str, kept: dict[str, str]) -> bool:
    """One row: the question, a box for each number, and the mark. Returns whether it is right."""
    axes = ("x", "y") if len(question.answer) > 1 else ("",)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(safe(question.label), width=150)
        texts = [
            st.text_input(
                safe(f"{question.label} {axis}"),
                kept.get(key + axis, ""),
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
