"""Play, Pause, Step, Stop, Reset and the pace."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import action
from explorer.workspace.live import PACES, LiveTraining
from explorer.workspace.plan import Plan

USUAL_PACE = "Steady"


def buttons(plan: Plan, training: LiveTraining | None, has_ended: bool) -> None:
    state, is_empty = current(), not plan.dataset.graph.n_edges
    trainings = state.visitor.trainings
    live = training if training in trainings.under_way() else None
    pace = live.pace if live else state.choice("pace", PACES, USUAL_PACE)

    def start(steps: float) -> LiveTraining:
        state.choose("run", None)  # the other pages are to show this run, once it has finished
        return trainings.start(plan, state.choice("pace", PACES, USUAL_PACE), steps)

    def set_pace(chosen: str) -> None:
        state.choose("pace", None if chosen == USUAL_PACE else chosen)
        if live:
            live.pace = chosen

    if live and live.phase == "playing":  # two keys, so that a late Pause starts nothing
        _button("Pause", "pause", live.pause, type="primary")
    else:
        _button("Play", "play_arrow", lambda: start(math.inf).play(), is_empty, type="primary")
    _button("Step", "skip_next", live.step if live else partial(start, 1), is_empty)
    _button("Stop", "stop", lambda: live.stop() if live else None, live is None)
    _button("Reset", "replay", partial(trainings.reset, plan), not (training or has_ended))
    controls.control(
        st.segmented_control,
        "Pace",
        PACES,
        key="pace",
        value=pace,
        on_change=set_pace,
        required=True,
        label_visibility="collapsed",
    )


def _button(label: str, icon: str, act: Callable, disabled: bool = False, **looks: Any) -> None:
    looks |= {"icon": f":material/{icon}:", "disabled": disabled}
    st.button(label, key=label.lower(), on_click=action(act), **looks)
