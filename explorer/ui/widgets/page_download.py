"""Downloading the offline page, with or without the selected user in it."""

import streamlit as st

from explorer.comparison.comparison import Comparison
from explorer.graph.nodes import user_name
from explorer.page.story import show
from explorer.runs.run import Run
from explorer.ui.state import current
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.download import download
from explorer.ui.widgets.text import safe

QUICK_NODES = 1_000


def page_download(result: Run | Comparison, file: str, *, key: str, inputs: tuple) -> None:
    """`inputs` tell this result from others, as in `download`."""
    state = current()
    graph, user, title = state.graph, state.user or 0, state.dataset.title
    # The choice holds the user's id, so that selecting another user does not include them unasked.
    id = graph.user_ids[user]
    users = [id] if state.link.get("runs.named") == id else []
    control(
        st.checkbox,
        f"Include {safe(user_name(graph, user))} as an example",
        key=f"{key}_named",
        value=bool(users),
        on_change=lambda is_named: state.choose("runs.named", id if is_named else None),
    )
    if users:
        st.caption("The file will hold this user's id, history, lists and place on the map.")
    else:
        st.caption("One offline file. Of your own data, it holds no user's id or history.")
    download(
        file,
        lambda progress: show(result, users, name=title, progress=progress).html.encode(),
        key=key,
        inputs=(*inputs, title, users),
        is_quick=graph.n_users + graph.n_items <= QUICK_NODES,
    )
