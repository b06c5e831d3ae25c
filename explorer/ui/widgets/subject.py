"""The tab's subject: a user, a user with a what-if, or You."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from explorer.explanation.layers import Probe
from explorer.explanation.titles import short_name, short_title
from explorer.explanation.what_if import WhatIf
from explorer.graph.graph import Graph
from explorer.graph.nodes import user_name
from explorer.graph.search import search_items
from explorer.theme import shorten
from explorer.ui.state import current
from explorer.ui.widgets.components import Event, mount
from explorer.ui.widgets.text import safe
from explorer.workspace.selection import YOURS

FOUND = 8
LONGEST_CHIP = 30
MOST_KEPT = 12  # models under one what-if: enough for all that Compare shows at once
MOST_LIKES, MOST_CHANGES = 30, 2  # chips; one more stands for all the rest


def subject_of(probe: Probe) -> tuple[Probe, int | None]:
    """The probe with the tab's You or what-if applied, and the subject's index in it."""
    state = current()
    user, items = None if state.is_you else state.user, state.changed_history(probe.graph)
    subject, made = state.memo.get("what_ifs", (None, {}))
    if subject != (user, items) or len(made) > MOST_KEPT:
        made = {}
        state.memo["what_ifs"] = (user, items), made
    if items is None:
        return probe, user
    if probe not in made:
        made[probe] = WhatIf(probe, user, items)
    return made[probe], made[probe].user


def search_box(graph: Graph) -> None:
    """Find an item for You, a what-if or a question. `graph` has the model's own edges."""
    state = current()
    text, yours = state.memo.get("search", ""), state.items_under(YOURS)
    user = None if yours else state.user
    history = state.changed_history(graph)
    if history is None:
        history = [] if user is None else graph.history(user).tolist()

    def found(text: str) -> list[int]:
        items = search_items(state.graph, text)
        items = items[~np.isin(items, yours)]
        if user is not None and not text.strip():  # some of the user's own, to take out
            items = pd.unique(np.append(items[np.isin(items, history)][: FOUND // 2], items))
        return items[:FOUND].tolist()

    def follow(event: Event) -> None:
        state.memo["search"] = event["text"]
        if event["type"] == "search":
            return
        items = found(event["text"])[:1] if event.get("item") is None else [event["item"]]
        if not items:
            st.toast(f'No title has "{safe(event["text"])}".')
        elif event["type"] == "why":
            state.select_item(items[0])
            state.choose("centre", None)
        elif event["type"] == "like" or user is None:
            state.like(items)
        elif items[0] in history:
            state.take_out(items)
        else:
            state.put_in(items)
        state.memo["search"] = ""

    def row(item: int) -> dict[str, object]:
        about = {"item": item, "title": graph.titles[item], "users": int(graph.item_degrees[item])}
        if user is not None:
            name, verb = (
                shorten(user_name(graph, user), 14),
                "had not" if item in history else "had",
            )
            about["whatIf"] = f"What if {name} {verb}?"
        return about

    rows = [row(item) for item in found(text)]
    data = {
        "text": text,
        "found": rows,
        "prompt": "Add another item" if yours else "Add items that you like, or ask about one",
        "hint": "Choose what you like, for a list of your own." if rows else "No title has that.",
    }
    mount("search.js", data, key="search", on_event=follow)


def subject_chips(graph: Graph, note: str = "") -> None:
    """Draw a chip for each item of You or of the what-if. A click on one undoes it."""
    state = current()
    if (history := state.changed_history(graph)) is None:
        return
    own, lead = [], "**You like**"
    if state.user is not None and not state.is_you:
        own = graph.history(state.user).tolist()
        lead = f"**What if**, for {safe(short_name(graph, state.user))}:"
    changes = {
        "without": (np.setdiff1d(own, history).tolist(), state.put_in),
        "with": ([item for item in history if item not in own], state.take_out),
    }
    with st.container(key="chips", horizontal=True, vertical_alignment="center", gap="xxsmall"):
        st.markdown(lead, width="content")
        for word, (items, undo) in changes.items():
            most = MOST_LIKES if state.is_you else MOST_CHANGES
            chips = [(_chip_title(graph, item), [item]) for item in items[: most + 1]]
            if len(items) > most + 1:
                chips[most:] = [(f"{len(items) - most:,} more", items[most:])]
            for title, members in chips:
                label = title if state.is_you else f"{word} {title}"
                looks: dict[str, Any] = {"icon": ":material/close:", "icon_position": "right"}
                key = f"chip_{members[0]}"
                st.button(safe(label), key=key, on_click=undo, args=(members,), **looks)
        st.caption(note or "Without retraining.", width="content")
        st.button("Clear", key="clear_subject", type="tertiary", on_click=state.clear_subject)


def _chip_title(graph: Graph, item: int) -> str:
    """The visitor has just picked it, so a long title can do without its brackets."""
    title = short_title(graph, item)
    return title.partition(" (")[0] if len(title) > LONGEST_CHIP else title
