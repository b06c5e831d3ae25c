"""Compare: does depth help on this data, and which model is best?"""

import streamlit as st

from explorer.graph.split import why_not_split
from explorer.ui.pages.compare import gains, launcher, lists, maps, views
from explorer.ui.pages.compare.lineup import lineup
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import safe, showing_errors

state = current()
st.title(f"Does depth help on {safe(state.dataset.title)}, and which model is best?")
comparison = launcher.show()
shown = lineup(comparison)
is_measurable = not why_not_split(state.graph)
has_verdict = comparison and comparison.best_depth

# A view is offered once it has something to show.
VIEWS = {
    "depth": ("Depth", views.depth, is_measurable),
    "advice": ("What should I use?", views.advice, has_verdict),
    "models": ("Models", views.models, is_measurable and shown.titles and shown.held_out),
    "gains": ("Who gains", gains.show, has_verdict),
    "user": ("One user", lists.show, shown.runs),
    "maps": ("Maps", maps.show, maps.mapped(shown)),
    "export": ("Export", views.export, shown.exportable),
}
offered = {name: title for name, (title, _, is_ready) in VIEWS.items() if is_ready}
if len(offered) > 1:
    controls.switch("View", "compare", offered, key="compare_view", label_visibility="collapsed")
if offered:
    view = state.choice("compare", offered)
    with st.container(key=f"compare_{view}"), showing_errors():
        VIEWS[view][1](shown)
