"""The Train page's script, which Streamlit executes on every rerun."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.kernels.devices import choose_device, device_name
from explorer.maps.replay import Replay
from explorer.recommenders.base import GradientRecommender
from explorer.recommenders.registry import model_class
from explorer.runs.run import Run
from explorer.theme import shorten
from explorer.ui import state
from explorer.ui.navigation import go, page
from explorer.ui.pages.train import transport
from explorer.ui.pages.train.settings import chosen_plan, select_plan, settings_popover
from explorer.ui.pages.train.views import FRAME_SECONDS, is_racing, show_frame
from explorer.ui.widgets import controls
from explorer.ui.widgets.run_actions import keep_and_export, latest_fit
from explorer.ui.widgets.text import fragment, safe
from explorer.workspace.live import LiveTraining, Phase, ending, preview
from explorer.workspace.plan import SCORING, Plan

RACING_SECONDS = 1.5  # between the lists and curves of a training at full speed
MOST_NOTICES = 3
MOST_PREVIEW_EDGES = 300_000


class _Drawn(NamedTuple):
    """What the controls around the live view depend on. When it changes, they are drawn again."""

    training: LiveTraining | None
    phase: Phase | None
    user: int | None

    @classmethod
    def now(cls) -> Self:
        training = transport.chosen_training()
        return cls(training, training.phase if training else None, state.current().user)


def show() -> None:
    _arrive()
    plan, drawn = chosen_plan(), _Drawn.now()
    training, phase, _ = drawn
    run = state.current().visitor.trainings.last_run(plan)
    with st.container(key="headline", horizontal=True, vertical_alignment="center"):
        st.title("What is the model learning, right now?", width="content")
        st.space("stretch")
        if run:
            _outcome(run)
        _notices(training)
    with controls.row():
        controls.user_control()
        controls.model_control()
        controls.layers_control()
        settings_popover(plan)
        if run:
            _next_steps(run)
    with st.container(key="transport", horizontal=True, vertical_alignment="center", gap="xsmall"):
        transport.buttons(plan, training, has_ended=run is not None)
        status = st.container(key="status")
        status.empty()
    moving = phase in ("playing", "stepping", "stopping")
    seconds = RACING_SECONDS if is_racing(training) else FRAME_SECONDS
    live_view = fragment(seconds if moving else None)(_live_view)
    live_view(plan, status, drawn, run)


def _arrive() -> None:
    choices = state.current()
    if st.session_state.pop("play_on_arrival", False):
        choices.chosen = True
        transport.play()
    elif not (choices.chosen or choices.user_id):
        choices.use_example("recipes")
        st.session_state.switched_graph = True
        st.rerun()
    elif st.session_state.pop("switched_graph", False):
        st.toast("Train starts on Recipes, a synthetic graph large enough to measure accuracy.")


def _notices(shown: LiveTraining | None) -> None:
    """Say what else is under way, which the controls do not describe."""
    dataset, trainings = state.current().dataset, state.current().visitor.trainings
    others = [training for training in trainings.under_way() if training is not shown]
    for place, other in enumerate(others[-MOST_NOTICES:]):
        plan = other.plan
        what = f"on {plan.dataset.title}" if plan.dataset.key != dataset.key else plan.title
        st.button(
            safe(f"{other.phase.capitalize()} {what}: go back"),
            key=f"return_{place}",
            type="tertiary",
            on_click=select_plan,
            args=(plan,),
        )


def _live_view(plan: Plan, status: DeltaGenerator, drawn: _Drawn, run: Run | None) -> None:
    """All that moves. It alone reruns for a new frame, a click on a point, or the slider."""
    training, phase, _ = drawn
    if drawn != _Drawn.now():
        st.rerun()
    if training is None and run:
        status.caption("This run was trained earlier. Press Play to watch it learn again.")
        recording = _recorded(run, partial(ending, run))
    elif training is None:
        recording = _before_training(plan, status)
    else:
        training.watch()
        plan, recording = training.plan, training.recording
        shown, preview_shown = st.session_state.get("recorded", (None, None))
        if not recording.frames and shown == plan.key:  # so that the page does not blink
            recording = preview_shown
    frames = recording.frames
    frame, replaying = frames[-1] if frames else None, False
    if training and training.job.error:
        status.error(safe(training.job.error))
    elif training and phase == "ended" and len(frames) > 1:
        steps = [each.step for each in frames]
        step = status.select_slider(
            "Replay",
            steps,
            run.record.steps if run and run.record.steps in steps else steps[-1],
            format_func=lambda step: f"Replay: step {step:,}",
            label_visibility="collapsed",
            key=f"replay_{training.job.started}",
        )
        frame, replaying = frames[steps.index(step)], True
    elif training:
        done = recording.step / recording.total if recording.total else float(bool(frames))
        if training.job.doing == SCORING and phase != "ended":
            status.progress(training.job.share, SCORING)
        else:
            status.progress(done, _progress_text(training))
    if frame:
        show_frame(plan, recording, frame, training, run, replaying)
    state.write_link()


def _before_training(plan: Plan, status: DeltaGenerator) -> Replay:
    graph, device = plan.dataset.graph, device_name(choose_device(plan.device))
    if not graph.n_edges:
        st.info("This graph has no edges, so there is nothing to learn from.")
        st.page_link(page("explore"), label="Add some on the Explore page")
    elif not issubclass(model_class(plan.model), GradientRecommender):
        st.info(f"{plan.title} takes no steps. Press Play to solve it at once, on the {device}.")
    elif graph.n_edges > MOST_PREVIEW_EDGES:
        st.info(f"Press Play to train {plan.title} on {graph.n_edges:,} edges, on the {device}.")
    else:
        status.caption(f"Step 0: nothing is learned yet. Press Play to train on the {device}.")
        return _recorded(plan.key, partial(preview, plan))
    return Replay()


def _recorded(of: object, make: Callable[[], Replay]) -> Replay:
    if st.session_state.get("recorded", (None,))[0] != of:
        st.session_state.recorded = of, make()
    return st.session_state.recorded[1]


def _progress_text(training: LiveTraining) -> str:
    recording, job = training.recording, training.job
    device = device_name(choose_device(training.plan.device))
    if training.aside:
        return f"{training.aside} · {training.plan.title} on the {device}"
    if not recording.frames:
        doing = "Waiting for a turn" if job.waiting else f"Preparing on the {device}"
        return f"{doing} ({time.monotonic() - job.started:.0f} s)"
    words = {"paused": "Paused at step", "stopping": "Stopping at step", "ended": "Ended at step"}
    if not recording.total:
        has_steps = issubclass(model_class(training.plan.model), GradientRecommender)
        return (
            "No step was taken, so nothing is learned" if has_steps else f"Solved on the {device}"
        )
    text = f"{words.get(training.phase, 'Step')} {recording.step:,} of {recording.total:,}"
    return f"{text} · {training.plan.title} on the {device}"


def _outcome(run: Run) -> None:
    record, device = run.record, device_name(run.model.device)
    entry = state.current().visitor.entry(run)
    text = f"{safe(shorten(entry.name, 30) or f'Run {entry.number}')}: " if entry else ""
    text += f"{'Stopped after' if record.stopped else 'Trained in'} {record.seconds['train']:.1f} s"
    text += f" on the {device}."
    notes = ["The time leaves out pauses and pacing."]
    if record.checks and record.steps and not record.stopped:
        chose = f", with λ = {getattr(run.settings, 'penalty', 0):g}" * ("penalty" in record.chosen)
        text += f" Kept step {record.steps:,}{chose}."
        notes.append("The step that is kept did best at the checks (the dots).")
    if (test := record.test) and record.rating_errors:
        text += f" **Test RMSE {test['rmse']:.3f}**, against {test['biases_rmse']:.3f} for biases"
        notes.append(f"{record.rating_errors}. Recall@20 is {test['recall@20']:.3f}.")
    elif test:
        text += f" **Test Recall@20 {test['recall@20']:.3f}, NDCG@20 {test['ndcg@20']:.3f}**"
        notes.append(f"The test edges of {test['users']:,} users were scored once.")
    elif run.split:
        text += " The test edges were not scored."
    notes += record.notes
    if record.still_improving:
        text += " (still improving: try more steps)"
    with st.container(key="outcome", width="content"):
        st.markdown(text, help=safe(" ".join(notes)), width="content")


def _next_steps(run: Run) -> None:
    st.space("stretch")
    popover = st.popover("Export", key="train_export", on_change="rerun")
    if popover.open:
        with popover, st.container(width=620):
            keep_and_export(run)
    explore = go("explore", lambda: state.current().select_run(latest_fit(run)))
    st.button("Explore this run", key="explore_run", on_click=explore)


if __name__ == "__main__":
    show()
