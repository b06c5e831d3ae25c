"""Play, Pause, Step, Stop and Reset. They act on the training that the controls describe."""

import math
from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.ui.pages.train.settings import chosen_plan
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import refusing
from explorer.workspace.live import PACES, LiveTraining
from explorer.workspace.plan import Plan

USUAL_PACE = "Steady"
_MAIN: dict[str, Any] = {"type": "primary", "width": 92}


def chosen_training() -> LiveTraining | None:
    return current().visitor.trainings.of(chosen_plan())


@refusing()
def play() -> None:
    _start(math.inf).play()


def buttons(plan: Plan, training: LiveTraining | None, has_ended: bool) -> None:
    phase = training.phase if training else "ended"
    empty = not plan.dataset.graph.n_edges
    if phase == "playing":  # two keys, so that a late Pause cannot start a new training
        _button("Pause", "pause", _on_training(LiveTraining.pause), False, **_MAIN)
    else:
        _button("Play", "play_arrow", play, empty, **_MAIN)
    _button("Step", "skip_next", _step, empty)
    _button("Stop", "stop", _on_training(LiveTraining.stop), phase in ("stopping", "ended"))
    _button("Reset", "replay", _reset, not (training or has_ended))
    controls.control(
        st.segmented_control,
        "Pace",
        PACES,
        key="pace",
        value=training.pace if training and phase != "ended" else _pace(),
        on_change=_set_pace,
        required=True,
        label_visibility="collapsed",
    )


def _button(label: str, icon: str, action: Callable[[], None], disabled: bool, **look: Any) -> None:
    st.button(
        label,
        key=label.lower(),
        icon=f":material/{icon}:",
        on_click=action,
        disabled=disabled,
        **look,
    )


def _start(steps: float) -> LiveTraining:
    state = current()
    state.choose("run", None)  # the other pages are to show this one, once it has finished
    return state.visitor.trainings.start(chosen_plan(), _pace(), steps)


@refusing()
def _step() -> None:
    training = chosen_training()
    if training and training in current().visitor.trainings.under_way():
        training.step()
    else:
        _start(1)


def _on_training(action: Callable[[LiveTraining], None]) -> Callable[[], None]:
    return lambda: action(training) if (training := chosen_training()) else None


def _reset() -> None:
    current().visitor.trainings.reset(chosen_plan())


def _pace() -> str:
    return current().choice("pace", PACES, USUAL_PACE)


def _set_pace(pace: str) -> None:
    current().choose("pace", None if pace == USUAL_PACE else pace)
    if training := chosen_training():
        training.pace = pace
