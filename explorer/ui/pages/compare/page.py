"""Compare: does depth help on this data, and which model is best?"""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.graph.held_out import HeldOut
from explorer.graph.split import why_not_split
from explorer.ui import feeds
from explorer.ui.pages.compare import depths, gains, launcher, live, views
from explorer.ui.pages.compare.lineup import Lineup, lineup
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.subject import subject_chips
from explorer.ui.widgets.text import showing_errors
from explorer.workspace.race import Race

FRAME_SECONDS = 0.2
VIEWS = {
    "depths": "Depths",
    "depth": "Verdict",
    "advice": "What should I use?",
    "models": "Models",
    "gains": "Who gains",
    "export": "Export",
}
_SHOW = {
    "depth": views.depth,
    "advice": views.advice,
    "models": views.models,
    "gains": gains.show,
    "export": views.export,
}
_WHAT_HAPPENS = """
**Compare** answers in one sentence whether passing signals along the graph makes for better
recommendations, and says which model to use.

1. Some edges are set aside for validation, and others for the test.
2. LightGCN is tuned and trained with no layers (K=0, which is matrix factorisation) and at each
   depth, side by side. You can watch their curves, their maps and one user's lists.
3. The depth that does best on validation is compared with K=0 on the test edges. So are simple
   baselines, and any models that you add under **Options**.
"""


def show() -> None:
    state = current()
    st.html(Path(__file__).parent / "compare.css")
    launcher.start_if_small()
    race = state.visitor.race_on(state.dataset)
    stage = _stage(race)  # It is read first, so that any later change has the page drawn again.
    with feeds.feeding() if stage else nullcontext() as feed:
        shown = lineup(*launcher.show(race, running=bool(stage)))
        switches = st.container(horizontal=True, vertical_alignment="center", key="compare_tabs")
        with switches:
            view, moved = _chosen_view(shown), None
        with st.container(key=f"compare_{view}"), showing_errors():
            if view == "depths":
                moved = _show_depths(shown, switches)
            else:
                _SHOW[view](shown)

    def news() -> feeds.News:
        if race is None or _stage(race) != stage:
            return None
        return (moved() if moved else {}) | {"compare_status": launcher.status(race)}

    if feed:
        feed.news, feed.seconds = news, FRAME_SECONDS


def _stage(race: Race | None) -> tuple[object, ...]:
    """A value that changes whenever a comparison under way needs the page drawn again."""
    if not (race and race.job.running):
        return ()
    so_far = race.so_far
    results = sum(len(each.repeats) for each in so_far.results.values()) if so_far else None
    return race.is_paused, so_far is None, None if race.is_on else results


def _chosen_view(shown: Lineup) -> str:
    """A view is offered once it has something to show."""
    comparison, is_measurable = shown.comparison, not why_not_split(current().graph)
    has_verdict = comparison and comparison.best_depth
    is_ready = dict.fromkeys(("depth", "advice", "gains"), bool(has_verdict)) | {
        "models": bool(is_measurable and shown.titles and shown.held_out),
        "export": bool(shown.exportable),
    }
    offered = {name: title for name, title in VIEWS.items() if is_ready.get(name, True)}
    return controls.switch(
        "View", "compare", offered, key="compare_view", label_visibility="collapsed"
    )


def _choose_a_tested_user(test: HeldOut) -> None:
    """After a split by date, the user who is shown at first may have no held-out item to rank."""
    state, counts = current(), test.targets.user_degrees
    users = test.returning_users[counts[test.returning_users] > 0]
    if state.user not in users and len(users):
        state.select_user(int(users[counts[users].argsort()[len(users) // 2]]))


def _show_depths(shown: Lineup, switches: DeltaGenerator) -> Callable[[], dict[str, Any]] | None:
    """Show the race or its replay, or else the finished runs. A live race returns its feed."""
    state, race, chosen = current(), shown.race, shown.depth_among(shown.depths)
    is_on, replay = race and race.is_on, race.replay if race else []
    if not (chosen or replay or (is_on and shown.comparison)):
        if not (is_on or why_not_split(state.graph)):
            st.container(width=760).markdown(_WHAT_HAPPENS)
        return None
    if state.user_id is None and not state.is_you and shown.comparison:
        _choose_a_tested_user(shown.comparison.bench.test)
    with switches:
        st.space("stretch")
        moment = live.replay_control(race) if race and replay and not is_on else None
        controls.user_control(allow_you=not (is_on or moment))
        if chosen and shown.others and not (is_on or moment):
            controls.select(
                "Beside the depths",
                {"": "Depths only"} | {title: f"With {title}" for title in shown.others},
                key="depths_beside",
                value=state.choice("runs.beside", ["", *shown.others]),
                on_change=lambda title: state.choose("runs.beside", title or None),
                label_visibility="collapsed",
                width=190,
            )
    if race and is_on:
        return live.show(shown, race, None)
    if chosen and not moment:
        subject_chips(shown.runs[shown.depths[0]].model.graph)
        depths.show(shown, chosen)
    elif race:
        live.show(shown, race, moment or replay[-1])
    return None


if __name__ == "__main__":
    show()
