"""The graph's sizes and charts."""

import streamlit as st

from explorer.datasets.figures import degree_figure, long_tail_figure
from explorer.datasets.portrait import HEAD_SHARE, Portrait, most_popular, portray
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.text import safe


def show_sizes() -> None:
    graph = current().graph
    if graph.n_edges == 0:
        return
    portrait = _portrait()
    counts = {"Users": graph.n_users, "Items": graph.n_items, "Edges": graph.n_edges}
    counts |= {"Friendships": len(graph.links.friends), "Tags": graph.links.n_tags}
    with st.container(horizontal=True, key="sizes"):
        for label in filter(counts.get, counts):
            st.metric(label, f"{counts[label]:,}")
        st.metric(
            "Density",
            f"{100 * portrait.density:.3g}%",
            help="The share of all user-item pairs that are edges.",
        )
        st.metric(
            "Components",
            f"{portrait.components:,}",
            help="Separate islands: no signal crosses between them, at any depth. The largest has "
            f"{portrait.largest_component_share:.1%} of the nodes.",
        )


def show_portrait() -> None:
    graph = current().graph
    if graph.n_edges == 0:
        st.info("This graph has no edges yet. Add some on the Explore page, or upload a file.")
        return
    portrait = _portrait()
    for line in filter(None, (portrait.split or portrait.why_no_split, portrait.low_ratings)):
        st.markdown(safe(line))
    users, items, tail = st.columns(3, gap="medium")
    for column, side, median in (
        (users, "users", portrait.median_user_degree),
        (items, "items", portrait.median_item_degree),
    ):
        with column:
            st.caption(f"The median {side[:-1]} has {median:g} edge{'' if median == 1 else 's'}.")
            figure = degree_figure(graph, side)
            chart(figure, key=f"degrees_of_{side}", height=240, description=f"Degrees of {side}")
    with tail:
        st.caption(f"The top {HEAD_SHARE:.0%} of items hold {portrait.head_share:.0%} of edges.")
        chart(long_tail_figure(graph), key="long_tail", height=240, description="The long tail")
    popular = most_popular(graph).rename(columns=str.capitalize)
    popular = popular.rename(columns={"Item": "Most popular items"})
    st.dataframe(popular, hide_index=True, row_height=28, width="content", key="most_popular")


def _portrait() -> Portrait:
    state = current()
    dataset = state.dataset
    return portray(dataset.graph, dataset.split, state.seed, dataset.test)
