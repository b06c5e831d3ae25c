"""Compare: does depth help on this data, and which model is best?"""

import streamlit as st

from explorer.ui.pages.compare import advice, launcher, library, lists, maps, relations, views
from explorer.ui.pages.compare.lineup import lineup
from explorer.ui.state import current
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.text import safe, showing_errors

VIEWS = {
    "depth": ("Depth", views.depth),
    "advice": ("What should I use?", advice.show),
    "models": ("Models", views.models),
    "gains": ("Who gains", views.gains),
    "links": ("Links", relations.show),
    "user": ("One user", lists.show),
    "maps": ("Maps", maps.show),
    "export": ("Keep and export", views.export),
    "saved": ("Saved runs", library.show),
}

state = current()
if not state.graph.links:
    del VIEWS["links"]
st.title(f"Does depth help on {safe(state.dataset.title)}?")
comparison, verdict = launcher.show()

view = state.link.get("compare", "")
view = view if view in VIEWS else "depth"
control(
    st.segmented_control,
    "View",
    VIEWS,
    key="compare_view",
    value=view,
    on_change=views.go_to,
    format_func=lambda name: VIEWS[name][0],
    required=True,
    label_visibility="collapsed",
)
with st.container(key=f"compare_{view}"), showing_errors():
    VIEWS[view][1](lineup(comparison, verdict))
