"""The account of a file's rows, and the portrait of the graph."""

from collections.abc import Iterable

import pandas as pd
import streamlit as st

from explorer.datasets.figures import degree_figure, long_tail_figure
from explorer.datasets.portrait import HEAD_SHARE, Portrait, most_popular, portray
from explorer.formats.account import Account
from explorer.formats.exports import table_bytes
from explorer.formats.links import LinkRows
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.text import safe


def show_account(account: Account, links: Iterable[LinkRows]) -> None:
    st.subheader("Every row")
    with st.container(key="account"):
        for step in account.steps:
            st.caption(safe(step))
        for each in (account, *links):
            st.write(safe(each))
    if not account.rows_dropped:
        return
    reasons, examples = st.columns([2, 5])
    with reasons:
        counts = pd.DataFrame(account.rows_dropped.items(), columns=["Why dropped", "Rows"])
        whole = st.column_config.NumberColumn(format="localized")
        st.dataframe(counts, hide_index=True, row_height=28, column_config={"Rows": whole})
        st.download_button(
            "Download the dropped rows",
            lambda: table_bytes(account.dropped),
            "dropped-rows.csv",
            "text/csv",
            key="dropped_rows",
            on_click="ignore",
            icon=":material/download:",
        )
    rows = account.examples().iloc[:, :40].astype("str").fillna("")
    examples.dataframe(rows, hide_index=True, row_height=28)


def show_portrait() -> None:
    graph = current().graph
    if graph.n_edges == 0:
        st.info("This graph has no edges yet. Add some on the Explore page, or upload a file.")
        return
    portrait = _portrait()
    with st.container(horizontal=True, key="sizes"):
        st.metric("Users", f"{graph.n_users:,}")
        st.metric("Items", f"{graph.n_items:,}")
        st.metric("Edges", f"{graph.n_edges:,}")
        links = graph.links
        for label, count in (("Friendships", len(links.friends)), ("Tags", links.n_tags)):
            if count:
                st.metric(label, f"{count:,}")
        st.metric(
            "Density",
            f"{100 * portrait.density:.3g}%",
            help="The share of all user-item pairs that are edges.",
        )
        st.metric(
            "Components",
            f"{portrait.components:,}",
            help="Separate islands. No signal crosses between them, however many layers there are.",
        )
        st.metric(
            "New test users",
            f"{portrait.split.cold_share:.1%}" if portrait.split else "–",
            help="Test users without a training edge. They are scored on a new user's list.",
        )
    users, items, tail = st.columns(3, gap="medium")
    for column, side, median in (
        (users, "users", portrait.median_user_degree),
        (items, "items", portrait.median_item_degree),
    ):
        with column:
            st.caption(f"The median {side[:-1]} has {median:g} edge{'s' * (median != 1)}.")
            figure = degree_figure(graph, side)
            chart(figure, key=f"degrees_of_{side}", height=240, description=f"Degrees of {side}")
    with tail:
        st.caption(f"The top {HEAD_SHARE:.0%} of items hold {portrait.head_share:.0%} of edges.")
        chart(long_tail_figure(graph), key="long_tail", height=240, description="The long tail")
    if portrait.components > 1:
        st.write(f"The largest component has {portrait.largest_component_share:.1%} of the nodes.")
    if portrait.low_ratings:
        st.write(safe(portrait.low_ratings))
    st.write(safe(portrait.split or portrait.why_no_split))
    popular = most_popular(graph).rename(columns=str.capitalize)
    popular = popular.rename(columns={"Item": "Most popular items"})
    st.dataframe(popular, hide_index=True, row_height=28, width="content", key="most_popular")


def _portrait() -> Portrait:
    state = current()
    key, dataset = (state.dataset.key, state.seed), state.dataset
    if st.session_state.get("portrait", (None,))[0] != key:
        with st.spinner("Measuring the graph"):
            st.session_state.portrait = (
                key,
                portray(dataset.graph, dataset.split, state.seed, dataset.test),
            )
    return st.session_state.portrait[1]
