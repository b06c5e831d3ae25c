"""The row of tabs: views on the left, and on the right the panels, or the topics of Maths.

A tab that would say nothing about the present graph or model is left out, unless it is open.
"""

from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.editor.edits import why_not_editable
from explorer.recommenders.abilities import NEW_ITEMS
from explorer.recommenders.registry import card, model_class
from explorer.ui import navigation
from explorer.ui.pages.explore import choices, inputs
from explorer.ui.state import current
from explorer.ui.widgets import controls

Tabs = dict[str, tuple[str, bool]]  # each tab's label, and whether it has anything to say
TOPICS = {"arithmetic": "Arithmetic", **choices.FORMS, "deep": "Too deep?", "model": "Model"}


def show_tabs(panel: str | None) -> None:
    state, topic = current(), _topic()
    about, is_linear = card(state.model), inputs.is_linear(state.model)
    is_small = not why_not_editable(state.graph)
    views = {
        "hops": ("Hops", True),
        "graph": ("Graph", is_small or bool(about.picture)),
        "matrix": ("Matrix", choices.is_editing()),
        "map": ("Map", not about.no_map),
        "maths": ("Maths", True),
        "depths": ("Depths ↗", not about.no_layers),
    }
    panels = {
        "list": ("Top 5", True),
        "why": ("Why this item?", True),
        "newcomers": ("New item", model_class(state.model).can(NEW_ITEMS)),
        "edit": ("Edit" if is_small else "Files", True),
    }
    useful = dict.fromkeys(choices.FORMS, is_small) | {
        "arithmetic": is_linear,
        "factors": is_small and not about.no_map,
        "deep": inputs.takes_any_depth(state.model),
        "model": True,
    }
    topics = {name: (label, useful[name]) for name, label in TOPICS.items()}

    def open_view(name: str) -> None:
        if name == "maths":
            _open_topic("arithmetic" if is_linear else "model")
        elif name == "depths":
            navigation.go("compare")()
        else:
            if topic:
                choices.choose("panel", None)
            choices.open_view(name)

    with st.container(horizontal=True, horizontal_alignment="distribute", key="explore_switches"):
        _tabs("View", views, "maths" if topic else choices.view(), open_view)
        if topic:
            _tabs("Panel", topics | {"edit": ("Edit", is_small)}, topic, _open_topic)
        else:
            _tabs("Panel", panels, panel, choices.open_panel)


def _tabs(label: str, tabs: Tabs, value: str | None, on_change: Callable[[Any], None]) -> None:
    controls.control(
        st.segmented_control,
        label,
        [name for name, (_, is_useful) in tabs.items() if is_useful or name == value],
        key=f"explore_{label.lower()}",
        value=value,
        on_change=on_change,
        format_func=lambda name: tabs[name][0],
        required=label == "View" or value in TOPICS,  # a second click closes any other panel
        label_visibility="collapsed",
    )


def _topic() -> str | None:
    """The open topic of Maths, which an address names by its view or its panel."""
    view, panel = choices.view(), choices.panel()
    if panel in TOPICS:
        return panel
    if view == "matrix" and not choices.is_editing():
        return choices.matrix_form()
    return view if view == "deep" else None


def _open_topic(name: str) -> None:
    if name == "edit":
        choices.open_panel(name)
        return
    view, panel = name, None
    if name in choices.FORMS:
        view = "matrix"
        choices.choose("matrix", name)
    elif name != "deep":
        has_picture = name == "model" and card(current().model).picture
        view, panel = "graph" if has_picture else "hops", name
        choices.choose("picture", None)
    choices.choose("view", view)
    choices.choose("panel", panel)
