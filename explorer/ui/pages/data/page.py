"""The Data page's script, which Streamlit executes on every rerun."""

import streamlit as st

from explorer.datasets.examples import EXAMPLES
from explorer.ui.navigation import go
from explorer.ui.pages.data import draft
from explorer.ui.pages.data.choices import on_page, show_choices, show_trouble
from explorer.ui.pages.data.sources import show_sources
from explorer.ui.pages.data.summary import show_account, show_portrait, show_sizes
from explorer.ui.state import current
from explorer.ui.widgets.text import safe
from explorer.workspace.reading import Draft, name_of


def show() -> None:
    st.title("What is in my graph?")
    sources, contents = st.columns([2, 5], gap="large")
    with sources:
        show_sources()
    with contents.container(gap="xsmall"):
        # These are always there, so that the widgets below keep their places.
        top, status = st.container(gap="xsmall", key="in_use"), st.container(gap="xsmall")
        with status:
            shown, is_reading = draft.settle()
        is_in_use = not (draft.is_of_a_new_graph() or (shown and shown.error))
        with top:
            if is_in_use:
                _heading(shown)
                show_sizes()
            elif origin := draft.origin():
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.subheader(safe(name_of(origin)))
                    if not is_reading:
                        st.button("Dismiss", key="dismiss", on_click=draft.dismiss)
        if shown and not is_reading:
            with status:
                show_trouble(shown)
                if shown.loaded:
                    show_account(shown.loaded)
                if shown.loaded and shown.loaded.notes:
                    st.info("\n\n".join(map(on_page, shown.loaded.notes)))
        with st.container(gap="xsmall"):
            if shown:
                show_choices(shown)
                _earlier_results()
        if is_in_use:
            show_portrait()


def _earlier_results() -> None:
    state = current()
    results = state.workspace.goes_with(state.dataset.id)
    if count := sum(entry.data != state.dataset.key for entry in results):
        st.caption(
            f"Runs and comparisons that you made under other choices ({count:,}) come back with "
            "those choices, and are listed under Workspace."
        )


def _heading(shown: Draft | None) -> None:
    dataset = current().dataset
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.subheader(safe(dataset.title))
            if dataset.source == "example":
                example = EXAMPLES[dataset.name]
                st.caption("Synthetic. " * example.synthetic + example.description)
            elif shown and shown.loaded and shown.loaded.titled_items:
                st.caption(f"{shown.loaded.titled_items:,} items have titles.")
        st.button("Train on it", key="train_on_it", type="primary", on_click=go("train"))
        st.button("Compare models", key="compare_on_it", on_click=go("compare"))


if __name__ == "__main__":
    show()
