"""The view for a graph with links: does each relation help, and whom?"""

import streamlit as st

from explorer.comparison.relations import relations_of
from explorer.ui.pages.compare.lineup import Lineup, nothing_yet
from explorer.ui.pages.compare.views import gains_charts
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import safe


def show(lineup: Lineup) -> None:
    found = relations_of(lineup.comparison) if lineup.comparison else []
    if not found:
        nothing_yet("The gains from friends and tags")
        return
    with st.container(key="relations", gap=None):
        for relation in found:
            st.markdown(safe(relation.sentence))
    by_name = {relation.name.replace(" ", "-"): relation for relation in found}
    offered = {key: relation.name.capitalize() for key, relation in by_name.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = by_name[controls.switch("Links", "links", offered, label_visibility="collapsed")]
        st.caption(f"Against {chosen.base.title} without links, with 95% intervals.")
    gains_charts(chosen.result, chosen.base, "No links", height=290)
