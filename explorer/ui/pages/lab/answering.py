"""The answer sheet that all exercises share. What is checked or edited is kept as a note."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import streamlit as st

from explorer.explanation.layers import Vectors
from explorer.graph.nodes import node_key, node_name
from explorer.lab.marking import MOST_CHARACTERS, Question
from explorer.ui.pages.lab.card import show_finding
from explorer.ui.pages.lab.choices import hides_working, put_in_link
from explorer.ui.state import current
from explorer.ui.widgets.text import safe
from explorer.workspace.dataset import digest_of

_LARGEST = 100.0
_HINT = "Two decimals are enough. 1/2 and 1/sqrt(2) work too."


def given_vectors(start: Vectors, nodes: Sequence[int]) -> Vectors:
    """Show these nodes' starting vectors for editing, and return `start` with the edits."""
    state, given = current(), start[list(nodes)]
    note = f"lab_vectors_{digest_of(state.graph.digest, nodes, given.tolist())}"
    # A link may carry the graph without its times and ratings, so its key cannot use the digest.
    name = f"vectors.{digest_of([node_key(state.graph, n) for n in nodes], given.tolist())[:6]}"
    if note not in st.session_state:  # later data would start the table afresh
        typed = state.link.get(name) or state.workspace.note(state.dataset.id, note)
        st.session_state.lab_vectors = _read_vectors(typed, given)
    table = pd.DataFrame(st.session_state.lab_vectors, columns=["x", "y"])
    table.insert(0, "Starting vector of", [node_name(state.graph, node) for node in nodes])
    entry = st.column_config.NumberColumn(min_value=-_LARGEST, max_value=_LARGEST, width=70)
    edited = st.data_editor(
        table,
        column_config={"x": entry, "y": entry},
        disabled=[table.columns[0]],
        hide_index=True,
        row_height=27,
        key=note,
    )
    start = start.copy()
    start[list(nodes)] = vectors = edited[["x", "y"]].fillna(0).to_numpy(float)
    text = None
    if not np.array_equal(vectors, given):
        text = json.dumps(vectors.ravel().tolist(), separators=(",", ":"))
        put_in_link(name, text)
    state.choose(name, text)
    state.workspace.write_note(state.dataset.id, note, text)
    return start


def _read_vectors(text: str | None, otherwise: Vectors) -> Vectors:
    with suppress(ValueError, TypeError, OverflowError, RecursionError):
        vectors = np.array(json.loads(text or ""), float).reshape(otherwise.shape)
        if (abs(vectors) <= _LARGEST).all():
            return vectors
    return otherwise


def answer_sheet(questions: Sequence[Question], about: object, hint: str = _HINT) -> bool:
    """Return whether the answers are out: all right, or the working shown.

    Each value of `about` has a sheet of its own.
    """
    state, attempts = current(), st.session_state.setdefault("lab_attempts", Counter())
    sheet = f"lab_answer_{digest_of(state.graph.digest, about)}"
    stored = state.workspace.texts(state.dataset.id, sheet)
    attempt = f"{attempts[sheet]}_"  # begins every widget's key, so that a new one empties them

    def store() -> None:
        boxes = (key for key in map(str, st.session_state) if key.startswith(attempt + sheet))
        typed = {key.removeprefix(attempt): st.session_state[key] for key in boxes}
        state.workspace.write_note(state.dataset.id, sheet, json.dumps(typed))

    def start_again() -> None:
        attempts[sheet] += 1
        state.workspace.write_note(state.dataset.id, sheet, None)

    with st.form("lab_answers", border=True):
        marks = [_ask(each, attempt, f"{sheet}_{n}", stored) for n, each in enumerate(questions)]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button("Check", type="primary", on_click=store)
            st.caption(hint)
    solved = is_out = all(marks)
    lines = [":green[**All right.**]"] if solved else []
    with st.container(horizontal=True, vertical_alignment="center"):
        if not hides_working():
            is_out |= st.toggle("Show the working", key=f"{attempt}show_{sheet}", disabled=solved)
            if is_out:
                lines += [safe(question.working) for question in questions]
        if stored or is_out:
            st.button("Start again", key="lab_reset", type="tertiary", on_click=start_again)
    if lines:
        show_finding("  \n".join(lines))
    return is_out


def _ask(question: Question, attempt: str, name: str, stored: dict[str, str]) -> bool:
    """Draw the question, a box for each number, and the mark. Return whether it is right."""
    axes = ("x", "y") if len(question.answer) > 1 else ("",)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(safe(question.label), width=130)
        texts = [
            st.text_input(
                safe(f"{question.label} {axis}"),
                stored.get(name + axis, ""),
                max_chars=MOST_CHARACTERS,
                placeholder=axis,
                label_visibility="collapsed",
                autocomplete="off",
                key=attempt + name + axis,
                width=86,
            )
            for axis in axes
        ]
        if not "".join(texts).strip():
            return False
        mark = question.mark(texts)
        sign = ":green[**✓**]" if mark.right else ":red[**✗**]"
        st.markdown(f"{sign} {safe(mark.message)}")
    return mark.right
