"""The lesson's card and presenter mode. Both live in the address, as `step` and `present`."""

import threading

import streamlit as st

from explorer.lesson.steps import LARGER, OWN, PARTY, STEPS
from explorer.lesson.terms import pieces
from explorer.ui.navigation import page
from explorer.ui.state import current
from explorer.ui.widgets.components import Event, mount
from explorer.workspace.selection import whole_number

# A step's words may need a training, which a class that arrives together must not repeat.
_wording = threading.Lock()


def step() -> int:
    """The lesson's step, from 1, or 0 if it is closed."""
    return whole_number(current().link.get("step"), len(STEPS), 0)


def go_to_step(shown: st.Page) -> None:
    """Open the step that was asked for: by a click, or by an address such as `?lesson=3`."""
    state = current()
    if not (number := whole_number(state.link.pop("lesson", None), len(STEPS), 0)):
        return
    wanted, presenting = STEPS[number - 1], state.link.get("present")
    state.go(wanted.view | ({"graph": _own_graph()} if wanted.view["graph"] == OWN else {}))
    state.choose("step", number)
    state.choose("present", presenting)
    if page(wanted.page).title != shown.title:
        st.switch_page(page(wanted.page), query_params=state.address)


def _own_graph() -> str:
    """The open graph if it is the visitor's, or else their newest, or else an example."""
    state = current()
    if state.dataset.source != "example":
        return state.dataset.id
    return next((entry.id for entry in state.workspace.graphs()), LARGER)


def show(shown: st.Page) -> None:
    """Draw the two buttons for the top bar, and the card that floats beside the page."""
    state, number = current(), step()
    data = {
        "titles": [each.title for each in STEPS],
        "step": number,
        "offered": state.dataset.id == PARTY and shown.title == "Explore",
        "presenting": "present" in state.link,
    }
    if number:
        it = STEPS[number - 1]
        with _wording:
            words = it.words()
        data |= {"words": [*map(pieces, words)], "control": it.control, "subject": it.subject}
    with st.container(key="teaching", width="content"):
        mount("lesson/lesson.js", data, key="lesson", on_event=_choose)


def _choose(event: Event) -> None:
    if event["key"] in ("lesson", "step", "present"):
        current().choose(event["key"], event.get("value"))
