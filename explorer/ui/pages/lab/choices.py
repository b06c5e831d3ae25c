"""A card's choices. They outlast a change of graph, and travel in the card's link."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from explorer.ui.state import current
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.links import link_popover


def begin_link(card: str) -> None:
    """The link that is handed out has the choices of this card, and none of other cards."""
    st.session_state.lab_linked = {"card": card}


def put_in_link(key: str, value: str) -> None:
    st.session_state.lab_linked[key] = value


def pick(
    label: str,
    key: str,
    options: Mapping[str, str],
    default: str | None = None,
    widget: Callable[..., Any] = st.segmented_control,
    **looks: Any,
) -> str:
    """Draw a choice among `options`, which maps each value to its label, and return it."""
    value = current().choice(key, options, default)
    put_in_link(key, value)
    if widget == st.segmented_control:
        looks["required"] = True
    looks |= {"on_change": partial(current().choose, key), "format_func": options.get}
    control(widget, label, options, key=f"lab_{key}", value=value, **looks)
    return value


def pick_several(label: str, key: str, options: Mapping[str, str], default: str) -> tuple[str, ...]:
    """At least one stays chosen. The address and `default` separate them by commas."""
    state = current()
    asked = state.link.get(key, "").split(",")
    values = [option for option in options if option in asked] or default.split(",")
    put_in_link(key, ",".join(values))
    control(
        st.pills,
        label,
        options,
        key=f"lab_{key}",
        value=values,
        on_change=lambda new: state.choose(key, ",".join(new or values)),
        format_func=options.get,
        selection_mode="multi",
    )
    return tuple(values)


def offer_link(has_working: bool) -> None:
    """An exercise's link may leave students without the working."""

    def query() -> dict[str, str]:
        state = current()
        if has_working and (hides_working() or st.toggle("Hide the working", key="lab_hide")):
            put_in_link("working", "hidden")
        shared = {key: value for key, value in state.query.items() if key not in state.link}
        return shared | st.session_state.lab_linked

    link_popover("lab_link", query, "This link opens the card with these choices, on this graph.")


def hides_working() -> bool:
    return current().link.get("working") == "hidden"
