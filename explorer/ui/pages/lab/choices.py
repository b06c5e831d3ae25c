"""A card's choices. They outlast a change of graph, and travel in the card's link."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import streamlit as st

from explorer.ui.state import current
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.links import link_popover


def begin() -> None:
    """The link that is handed out has the choices of the card that is drawn next, and no others."""
    st.session_state.lab_linked = {}


def choose(key: str, value: str) -> None:
    current().choose(key, value)


def chosen(key: str, options: Collection[str], default: str | None = None) -> str:
    """The option that was chosen, if it is still on offer; else the default, or the first."""
    return _linked(key, current().choice(key, options, default))


def pick(
    widget: Callable[..., Any],
    label: str,
    key: str,
    options: Mapping[str, str],
    default: str | None = None,
    **looks: Any,
) -> str:
    """A widget that picks one of `options`, which maps each value to its label."""
    value = chosen(key, options, default)
    looks["format_func"] = lambda one: options.get(one, one)
    control(
        widget,
        label,
        options,
        key=f"lab_{key}",
        value=value,
        on_change=partial(choose, key),
        **looks,
    )
    return value


def chosen_several(key: str, options: Collection[str], default: list[str]) -> list[str]:
    """At least one, in the order of `options`."""
    wanted = current().link.get(key, "").split(",")
    values = [option for option in options if option in wanted] or default
    _linked(key, ",".join(values))
    return values


def pick_several(label: str, key: str, options: Mapping[str, str], default: list[str]) -> None:
    values = chosen_several(key, options, default)
    control(
        st.pills,
        label,
        options,
        key=f"lab_{key}",
        value=values,
        on_change=lambda new: choose(key, ",".join(new or values)),
        format_func=options.__getitem__,
        selection_mode="multi",
    )


def hand_out(with_working: bool) -> None:
    """The card's link. An exercise's link may leave students without the working."""

    def query() -> dict[str, object]:
        state = current()
        view = {"graph": state.dataset.id, **st.session_state.lab_linked, "seed": state.seed}
        if with_working and (hides_working() or st.toggle("Hide the working", key="lab_hide")):
            view["working"] = "hidden"
        return view

    link_popover("lab_link", query, "This link opens the card with these choices, on this graph.")


def hides_working() -> bool:
    return current().link.get("working") == "hidden"


def _linked(key: str, value: str) -> str:
    st.session_state.lab_linked[key] = value
    return value
