"""The Data page's script, which Streamlit executes on every rerun."""

import streamlit as st

from explorer.graph.examples import EXAMPLES
from explorer.ui.navigation import go
from explorer.ui.pages.data import draft
from explorer.ui.pages.data.files import show_choices, show_files, show_refusal
from explorer.ui.pages.data.sources import show_sources
from explorer.ui.pages.data.summary import show_portrait, show_sizes
from explorer.ui.state import current
from explorer.ui.widgets.text import action, safe
from explorer.workspace.entries import GraphEntry
from explorer.workspace.reading import Draft, name_of


def show() -> None:
    st.title("What is in my graph?")
    sources, contents = st.columns([2, 5], gap="large")
    with contents.container(gap="xsmall"):
        # These are always there, so that the widgets below keep their places.
        top, status = st.container(gap="xsmall", key="in_use"), st.container(gap="xsmall")
        with status:
            shown, is_reading = draft.follow()
            if shown and shown.error and not is_reading:
                show_refusal(shown)
            elif shown and not is_reading:
                _offer_new_reading(shown)
        with top:
            _heading()
        with st.container(gap="xsmall"):
            if shown:
                show_files(shown)
                show_choices(shown)
                _earlier_results()
        if draft.in_use():
            show_portrait()
    with sources:
        show_sources()


def _heading() -> None:
    dataset, origin = draft.in_use(), draft.origin()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if dataset is None:
            st.subheader(safe(name_of(origin) if origin else ""))
            st.button("Dismiss", key="dismiss", on_click=draft.dismiss)
            return
        st.subheader(safe(dataset.title))
        entry = current().workspace.entries.get(dataset.id)
        if origin and isinstance(entry, GraphEntry):
            can_undo = bool(entry.past) or origin != dataset.origin
            st.button("Undo", key="undo_reading", on_click=draft.undo, disabled=not can_undo)
            if entry.future:
                st.button("Redo", key="redo_reading", on_click=draft.redo)
        st.button("Train on it", key="train_on_it", on_click=go("train"))
        st.button("Compare models", key="compare_on_it", on_click=go("compare"))
        st.button("Explore it", key="explore_it", type="primary", on_click=go("explore"))
    if dataset.source == "example":
        example = EXAMPLES[dataset.name]
        st.caption(
            f"Synthetic. {example.description}" if example.synthetic else example.description
        )
    show_sizes()


def _offer_new_reading(shown: Draft) -> None:
    """A stored graph never changes unasked, though a newer version may read its files better."""
    state, new = current(), shown.dataset
    if new and new.key != state.dataset.key:
        st.warning("This graph is from an earlier version. Its files now read as shown below.")
        edit = (state.dataset.id, lambda _: new)
        st.button("Use this reading", on_click=action(state.workspace.edit_graph, *edit))


def _earlier_results() -> None:
    state = current()
    results = state.workspace.goes_with(state.dataset.id)
    if count := sum(entry.data != state.dataset.key for entry in results):
        st.caption(
            f"Runs and comparisons that you made under other choices ({count:,}) come back with "
            "those choices, and are listed under Workspace."
        )


if __name__ == "__main__":
    show()
