"""Putting one view on the page, and hearing what the visitor does in it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.graph.graph import Graph
from explorer.graph.nodes import degree, is_user, node_key, node_name
from explorer.ui.widgets.components import WEB, library_url, render

Event = dict[str, Any]


def diagram(
    view: dict[str, Any],
    *,
    key: str,
    height: int | None = None,
    on_event: Callable[[Event], None] | None = None,
) -> None:
    """Draw `view`, the data for one of the views in `web/`. `on_event` runs before the rerun.

    The browser numbers its events and repeats them until it learns that they were heard, so
    each is handled exactly once, however quickly they come.
    """
    heard = st.session_state.setdefault("stage_events_heard", {})

    def hear() -> None:
        for event in st.session_state[key].get("events") or []:
            if event["serial"] > heard.get(key, 0):
                heard[key] = event["serial"]
                if on_event:
                    on_event(event)

    modules = library_url("explorer", "ui/web/diagram/stage.js")
    data = view | {"modules": modules, "height": height, "heard": heard.get(key, 0)}
    files, room = [WEB / "diagram/mount.js"], height or "content"
    render("stage", files, data, key=key, isolated=True, height=room, on_events_change=hear)


def describe(graph: Graph, node: int) -> dict[str, Any]:
    """A node as every view expects it."""
    return {
        "key": node_key(graph, node),
        "name": node_name(graph, node),
        "kind": "user" if is_user(graph, node) else "item",
        "degree": degree(graph, node),
    }
