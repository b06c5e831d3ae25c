"""Play, Pause, Step, Stop and Reset. A visitor has at most one training for each graph."""

import math
from collections.abc import Callable

import streamlit as st

from explorer.errors import InputError
from explorer.ui.pages.train.live import PACES, LiveTraining
from explorer.ui.pages.train.settings import chosen_plan
from explorer.ui.plan import Plan
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import safe

MOST_REPLAYS = 2


def trainings() -> dict[object, LiveTraining]:
    return current().store.kept.setdefault("trainings", {})


def this_graphs() -> LiveTraining | None:
    return trainings().get(current().dataset.key)


def play() -> None:
    training = this_graphs()
    if training and training.phase not in ("stopping", "ended"):
        training.play()
    else:
        start()


def start(steps: float = math.inf) -> None:
    """Train what the controls now say. One that was under way stops, and its run is kept."""
    state, known = current(), trainings()
    try:
        training = LiveTraining(chosen_plan(), state.store, _pace(), steps)
    except InputError as error:
        st.toast(safe(error))
        return
    known.pop(state.dataset.key, None)
    ended = [key for key, old in known.items() if old.phase == "ended"]
    for key in ended[: 1 - MOST_REPLAYS]:
        del known[key]
    known[state.dataset.key] = training


def buttons(plan: Plan, training: LiveTraining | None) -> None:
    phase = training.phase if training else "ended"
    active = training if phase not in ("stopping", "ended") else None
    empty = not plan.dataset.graph.n_edges
    _button("Play", "play_arrow", play, phase == "playing" or empty, type="primary")
    _button("Pause", "pause", _on_training(LiveTraining.pause), phase != "playing")
    _button("Step", "skip_next", active.step if active else lambda: start(1), empty)
    _button("Stop", "stop", _on_training(LiveTraining.stop), not active)
    _button("Reset", "replay", _reset, not training)
    st.segmented_control(
        "Pace",
        PACES,
        required=True,
        label_visibility="collapsed",
        **controls.bound("pace", _pace(), _set_pace),
    )


def _button(label: str, icon: str, action: Callable[[], None], disabled: bool, **look: str) -> None:
    st.button(
        label,
        key=label.lower(),
        icon=f":material/{icon}:",
        on_click=action,
        disabled=disabled,
        **look,  # type: ignore[arg-type]
    )


def _on_training(action: Callable[[LiveTraining], None]) -> Callable[[], None]:
    return lambda: action(training) if (training := this_graphs()) else None


def _reset() -> None:
    if training := trainings().pop(current().dataset.key, None):
        training.discard()


def _pace() -> str:
    return current().store.kept.get("pace", "Steady")


def _set_pace(pace: str) -> None:
    current().store.kept["pace"] = pace
    for training in trainings().values():
        training.pace = pace
