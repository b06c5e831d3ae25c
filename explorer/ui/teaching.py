"""The lesson's card and presenter mode. Both live in the address, as `step` and `present`."""

import streamlit as st

from explorer.lesson.steps import LARGER, OWN, PARTY, STEPS, words_of
from explorer.lesson.terms import pieces
from explorer.recommenders.registry import card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui.navigation import page
from explorer.ui.state import current, whole_number
from explorer.ui.widgets.components import Event, mount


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
    """The graph that is open, if it is the visitor's. Or else their newest, or an example."""
    state = current()
    if state.dataset.source != "example":
        return state.dataset.id
    return next((entry.id for entry in state.workspace.graphs()), LARGER)


def show(shown: st.Page) -> None:
    """The two buttons for the top bar, and the card that floats beside the page."""
    state, number = current(), step()
    data = {
        "titles": [each.title for each in STEPS],
        "step": number,
        "words": number and [pieces(text) if text else None for text in words_of(number)],
        "offered": state.dataset.id == PARTY and shown.title == "Explore",
        "presenting": "present" in state.link,
    }
    with st.container(key="teaching", width="content"):
        mount("lesson/lesson.js", data, key="lesson", on_event=_follow)


def _follow(event: Event) -> None:
    state, kind = current(), event["type"]
    if kind == "step":
        state.choose("lesson", event["step"])
    elif kind == "close":
        state.choose("step", None)
    elif kind == "present":
        state.choose("present", 1 if event["on"] else None)
    elif kind == "layers" and not card(state.model).no_layers:
        state.layers = min(MOST_LAYERS, max(0, state.layers + int(event["by"])))
