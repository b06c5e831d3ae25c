"""This tab's selection, and the browser's address, which shows it."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from explorer.errors import InputError
from explorer.ui import hosting
from explorer.ui.widgets.text import safe
from explorer.workspace.selection import MOST_SEED, Selection, whole_number
from explorer.workspace.visitor import Visitor
from explorer.workspace.visitors import VISITORS

__all__ = ["MOST_SEED", "current", "read_address", "whole_number", "write_link"]


def current() -> Selection:
    """This tab's selection. It may be changed in callbacks, or before `st.rerun()`."""
    state = st.session_state.get("state")  # looked up once, as a run calls this very often
    if state is None or state.visitor.has_left:
        state = st.session_state.state = Selection(_visitor())
        _go_to_address(state, resuming=True)
    state.note_presence()
    return state


def read_address() -> None:
    """Begin a run: follow Back and Forward, and what other tabs have done to the graph.

    The address is not read at other times, since a quick second click still carries the old one.
    """
    state = current()
    if (run := get_script_run_ctx()) and run.is_history_navigation:
        _go_to_address(state)
    title = state.dataset.title
    try:
        if not state.refresh():
            st.toast(f"{safe(title)} has been deleted.")
    except InputError as error:
        state.go({})
        st.toast(safe(error), duration="long")


def write_link() -> None:
    """Put the view in the address, as each run ends."""
    state = current()
    address = state.address
    if address != st.session_state.get("address"):
        st.session_state.address = address
        state.remember()
    if address != st.query_params.to_dict():
        st.query_params.from_dict(address)


def _visitor() -> Visitor:
    token = hosting.guest_token()
    if not hosting.is_gated:
        return Visitor(is_owner=not hosting.is_shared())
    return VISITORS.guest(token) if token else VISITORS.owner()


def _go_to_address(state: Selection, resuming: bool = False) -> None:
    address = st.query_params.to_dict()
    state.workspace.store.refresh()
    try:
        if resuming and not address:
            state.resume()
        elif not state.go(address):
            st.toast("This address names a graph that is not in your workspace.", duration="long")
    except InputError as error:
        st.toast(safe(error), duration="long")
