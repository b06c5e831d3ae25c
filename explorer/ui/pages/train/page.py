"""The Train page's script, which Streamlit executes on every rerun."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.maps.replay import Frame, Replay
from explorer.runs.run import Run
from explorer.ui import feeds
from explorer.ui.navigation import go, page
from explorer.ui.pages.train import status, transport
from explorer.ui.pages.train.settings import chosen_plan, select_plan, settings_popover
from explorer.ui.pages.train.views import Views
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.components import mount
from explorer.ui.widgets.run_actions import keep_and_export
from explorer.ui.widgets.text import safe
from explorer.workspace.live import LiveTraining, ending, preview
from explorer.workspace.plan import Plan

POLL_SECONDS = 0.23
MOST_NOTICES = 3
MOST_PREVIEW_EDGES = 300_000


def show() -> None:
    _start_on_recipes()
    plan, trainings = chosen_plan(), current().visitor.trainings
    training = trainings.of(plan)
    stage = _stage(training)  # read first, so that any later change has the page drawn again
    run = None if stage else trainings.last_run(plan)
    with st.container(key="headline", horizontal=True, vertical_alignment="center"):
        st.title("What is the model learning, right now?", width="content")
        st.space("stretch")
        if run:
            status.outcome(run)
        _other_trainings(training)
    with controls.row():
        controls.user_control()
        controls.model_control()
        controls.layers_control()
        settings_popover(plan)
        if run:
            _next_steps(run)
    with st.container(key="transport", horizontal=True, vertical_alignment="center", gap="xsmall"):
        transport.buttons(plan, training, has_ended=run is not None)
        line = st.container(key="status").empty()
    if reason := status.why_not_the_gpu(plan, training):
        st.caption(safe(reason))
    if training and stage:
        _follow(training, stage, line)
    elif training:
        _replay(training, run, line)
    elif run:
        line.caption("This run was trained earlier. Press Play to watch it learn again.")
        _show_last_frame(plan, _remembered(run, partial(ending, run)), run)
    else:
        _before_training(plan, line)


def _start_on_recipes() -> None:
    state = current()
    if not (state.chosen or state.user_id):
        state.use_example("recipes")
        st.session_state.switched_graph = True
        st.rerun()  # the top bar names the graph
    elif st.session_state.pop("switched_graph", False):
        st.toast("Train starts on Recipes, a synthetic graph large enough to measure accuracy.")


def _stage(training: LiveTraining | None) -> tuple:
    """What a feed cannot change about a training's page. It is empty unless one is under way."""
    if training is None or (phase := training.phase) == "ended":
        return ()
    return training, phase, training.recording if training.recording.frames else None


def _other_trainings(shown: LiveTraining | None) -> None:
    """Offer a way back to the trainings under way that the controls do not describe."""
    state = current()
    others = [each for each in state.visitor.trainings.under_way() if each is not shown]
    for place, other in enumerate(others[-MOST_NOTICES:]):
        plan = other.plan
        what = f"on {plan.dataset.title}" if plan.dataset.key != state.dataset.key else plan.title
        label = safe(f"{other.phase.capitalize()} {what}: go back")
        st.button(label, f"return_{place}", type="tertiary", on_click=partial(select_plan, plan))


def _next_steps(run: Run) -> None:
    st.space("stretch")
    popover = st.popover("Export", key="train_export", on_change="rerun")
    if popover.open:
        with popover, st.container(width=700):
            keep_and_export(run)
    explore = go("explore", partial(current().select_run, run))
    st.button("Explore this run", key="explore_run", on_click=explore)


def _before_training(plan: Plan, line: DeltaGenerator) -> None:
    edges, device = plan.dataset.graph.n_edges, status.device(plan)
    if not edges:
        st.info("This graph has no edges, so there is nothing to learn from.")
        st.page_link(page("explore"), label="Add some on the Explore page")
    elif not plan.has_steps:
        st.info(f"{plan.title} takes no steps. Press Play to solve it at once, on the {device}.")
    elif edges > MOST_PREVIEW_EDGES:
        st.info(f"Press Play to train {plan.title} on {edges:,} edges, on the {device}.")
    else:
        line.caption(f"Step 0: nothing is learned yet. Press Play to train on the {device}.")
        _show_last_frame(plan, _remembered(plan.key, partial(preview, plan)))


def _follow(training: LiveTraining, stage: tuple, line: DeltaGenerator) -> None:
    state, plan = current(), training.plan
    _, phase, recording = stage
    previewed, first_frame = state.memo.get("recorded", (None, None))
    if recording is None and previewed == plan.key:
        recording = first_frame  # so that the page does not blink

    def news() -> feeds.News:
        if _stage(state.visitor.trainings.of(plan)) != stage:
            return None
        training.watch()
        moved = views.news(hurried=training.flat_out) if views else {}
        return moved | {"train_status": status.progress(training)}

    with feeds.feeding() as source:
        with line.container():
            mount("lines.js", status.progress(training), key="train_status")
        views = recording and _show_last_frame(plan, recording)
        source.news = news
        if phase != "paused":
            source.seconds = POLL_SECONDS


def _replay(training: LiveTraining, run: Run | None, line: DeltaGenerator) -> None:
    recording = training.recording
    if training.job.error:
        line.error(safe(training.job.error))
    elif recording.kept and len(recording.frames) > 1:
        Views(training.plan, recording, _replayed_frame(training, recording.kept, line), run)
        return
    else:
        line.caption(safe(status.describe(training)))
    _show_last_frame(training.plan, recording, run)


def _replayed_frame(training: LiveTraining, kept: Frame, line: DeltaGenerator) -> Frame:
    """The slider ends on the weights that were kept, which may be an earlier step's."""
    *frames, last = training.recording.frames
    frames += [kept] if last.step == kept.step else [last, kept]
    labels = [f"{'Kept' if each is kept else 'Replay'}: step {each.step:,}" for each in frames]
    key = f"replay_{training.job.started}"
    label = line.select_slider("Replay", labels, labels[-1], key=key, label_visibility="collapsed")
    return frames[labels.index(label)]


def _show_last_frame(plan: Plan, recording: Replay, run: Run | None = None) -> Views | None:
    if not recording.frames:
        return None
    return Views(plan, recording, recording.kept or recording.frames[-1], run)


def _remembered(subject: object, record: Callable[[], Replay]) -> Replay:
    memo = current().memo
    if memo.get("recorded", (None,))[0] != subject:
        memo["recorded"] = subject, record()
    return memo["recorded"][1]


if __name__ == "__main__":
    show()
