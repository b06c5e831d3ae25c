"""The Data page's script, which Streamlit executes on every rerun."""

import streamlit as st

from explorer.datasets.examples import EXAMPLES
from explorer.ui.navigation import page
from explorer.ui.pages.data import draft
from explorer.ui.pages.data.choices import on_page, show_choices, show_trouble
from explorer.ui.pages.data.sources import show_sources
from explorer.ui.pages.data.summary import show_account, show_portrait
from explorer.ui.state import current
from explorer.ui.widgets.text import safe
from explorer.workspace.reading import name_of


def show() -> None:
    st.title("What is in my graph?")
    sources, contents = st.columns([2, 5], gap="large")
    with sources:
        show_sources()
    with contents.container(gap="xsmall"):
        with st.container():  # always there, so that the widgets below keep their places
            shown = draft.settle()
        if shown is None:
            _heading()
            show_portrait()
            return
        if shown.loaded and not shown.error:
            _heading(shown.loaded.titled_items)
        else:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.subheader(safe(name_of(shown.origin)))
                st.button("Dismiss", key="dismiss", icon=":material/close:", on_click=draft.dismiss)
        with st.container(gap="xsmall"):
            show_trouble(shown)
            if shown.loaded and shown.loaded.notes:
                st.info("\n\n".join(map(on_page, shown.loaded.notes)))
        show_choices(shown)
    if shown.loaded:
        show_account(shown.loaded.account, shown.loaded.links)
    st.subheader(f"Portrait of {safe(current().dataset.title)}")
    show_portrait()


def _heading(titled: int = 0) -> None:
    dataset, graph = current().dataset, current().graph
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None, key="in_use"):
            st.subheader(safe(dataset.title))
            if dataset.source == "example":
                example = EXAMPLES[dataset.name]
                st.caption("Synthetic. " * example.synthetic + example.description)
            else:
                st.caption(
                    f"In use on every page: {graph.n_users:,} users, {graph.n_items:,} items, "
                    f"{graph.n_edges:,} edges{f', {graph.links}' * bool(graph.links)}."
                    + f" {titled:,} items have titles."
                    * bool(titled)
                )
        if st.button("Explore it", key="explore_it", type="primary"):
            st.switch_page(page("explore"))
        if st.button("Train on it", key="train_on_it"):
            st.switch_page(page("train"))


if __name__ == "__main__":
    show()
