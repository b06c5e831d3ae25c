"""The Train page's script, which Streamlit executes on every rerun."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.kernels.devices import card_fault, choose_device, device_name
from explorer.maps.replay import Frame, Replay
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.registry import model_class
from explorer.runs.run import Run
from explorer.runs.scoring import SCORING
from explorer.theme import shorten
from explorer.training.metrics import TOP
from explorer.ui import feeds, state
from explorer.ui.navigation import go, page
from explorer.ui.pages.train import transport
from explorer.ui.pages.train.settings import chosen_plan, select_plan, settings_popover
from explorer.ui.pages.train.views import Views
from explorer.ui.widgets import controls
from explorer.ui.widgets.components import mount
from explorer.ui.widgets.run_actions import keep_and_export, latest_fit
from explorer.ui.widgets.text import safe
from explorer.workspace.live import LiveTraining, Phase, ending, preview
from explorer.workspace.plan import Plan
from explorer.workspace.selection import Selection

FRAME_SECONDS = 0.23
MOST_NOTICES = 3
MOST_PREVIEW_EDGES = 300_000


class _Drawn(NamedTuple):
    """What the page depends on, beyond its frames. When it changes, the page is drawn again."""

    training: LiveTraining | None
    phase: Phase | None
    recording: Replay | None  # once it has a frame
    user: int | None

    @classmethod
    def of(cls, selection: Selection, plan: Plan) -> Self:
        if not (training := selection.visitor.trainings.of(plan)):
            return cls(None, None, None, selection.user)
        phase, recording = training.phase, training.recording
        return cls(training, phase, recording if recording.frames else None, selection.user)


def show() -> None:
    _arrive()
    plan, selection = chosen_plan(), state.current()
    drawn = _Drawn.of(selection, plan)
    training, run = drawn.training, selection.visitor.trainings.last_run(plan)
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
    _live_view(plan, status, drawn, run)


def _arrive() -> None:
    choices = state.current()
    if not (choices.chosen or choices.user_id):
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
    training, phase, recording, _ = drawn
    if drawn != _Drawn.of(state.current(), plan):
        st.rerun()
    if training and phase != "ended":
        _follow(training, status, drawn)
    else:
        if training and training.job.error:
            status.error(safe(training.job.error))
        elif training and not (recording and len(recording.frames) > 1):
            with status:
                mount("lines.js", _status(training), key="train_status")
        elif not training and run:
            status.caption("This run was trained earlier. Press Play to watch it learn again.")
            recording = _recorded(run, partial(ending, run))
        elif not training:
            recording = _before_training(plan, status)
        if recording and recording.frames:
            Views(plan, recording, _chosen_frame(recording, status, training), run)


def _follow(training: LiveTraining, status: DeltaGenerator, drawn: _Drawn) -> None:
    selection, plan = state.current(), training.plan
    shown, preview = selection.memo.get("recorded", (None, None))
    # Until there is a frame the preview stays, so that the page does not blink.
    recording = drawn.recording or (preview if shown == plan.key else None)

    def news() -> feeds.News:
        selection.visitor.seen = time.monotonic()
        if drawn != _Drawn.of(selection, plan):
            return None
        training.watch()
        moved = views.news(training.flat_out) if views else {}
        if not views or views.is_due("status", training.flat_out):
            moved["train_status"] = _status(training)
        return moved

    with feeds.feeding() as feed:
        with status:
            mount("lines.js", _status(training), key="train_status")
        views = Views(plan, recording, recording.frames[-1], None) if recording else None
        feed.news, feed.seconds = news, 1.0 if drawn.phase == "paused" else FRAME_SECONDS


def _chosen_frame(
    recording: Replay, status: DeltaGenerator, training: LiveTraining | None
) -> Frame:
    """The replay ends on the weights that were kept, which may be an earlier step's."""
    frames, kept = recording.frames, recording.kept
    if not (training and kept and len(frames) > 1):
        return kept or frames[-1]
    frames = [*frames[: -1 if frames[-1].step == kept.step else None], kept]
    place = status.select_slider(
        "Replay",
        range(len(frames)),
        len(frames) - 1,
        format_func=lambda at: (
            f"{'Kept' if frames[at] is kept else 'Replay'}: step {frames[at].step:,}"
        ),
        label_visibility="collapsed",
        key=f"replay_{training.job.started}",
    )
    return frames[place]


def _before_training(plan: Plan, status: DeltaGenerator) -> Replay:
    graph, device = plan.dataset.graph, device_name(choose_device(plan.device))
    if fault := card_fault():
        st.caption(safe(fault))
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
    memo = state.current().memo
    if memo.get("recorded", (None,))[0] != of:
        memo["recorded"] = of, make()
    return memo["recorded"][1]


def _status(training: LiveTraining) -> dict[str, Any]:
    recording, job = training.recording, training.job
    if job.doing == SCORING and job.running:
        return {"lines": [("", SCORING)], "share": job.share}
    done = recording.step / recording.total if recording.total else float(bool(recording.frames))
    share = job.share if training.aside else done
    return {"lines": [("", _progress_text(training))], "share": share}


def _progress_text(training: LiveTraining) -> str:
    recording, job = training.recording, training.job
    device = device_name(training.device or choose_device(training.plan.device))
    if training.aside:
        paused = "Paused. " * (training.phase == "paused")
        return f"{paused}{training.aside} · {training.plan.title} on the {device}"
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
    if record.checks and record.steps < record.checks[-1].step:
        notes.append(f"Step {record.steps:,} is kept, as its check (a dot) clearly beat the last.")
    if record.saw_validation:
        notes.append("The kept model was trained a second time, with the validation edges.")
    if (test := record.test) and record.rating_errors:
        text += f" **Test RMSE {test['rmse']:.3f}**, against {test['biases_rmse']:.3f} for biases"
        notes.append(f"{record.rating_errors}. Recall@20 is {test['recall@20']:.3f}.")
    elif test and run.data.n_items <= TOP:
        notes.append(f"No accuracy is given, as every top {TOP} holds all the items.")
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
        with popover, st.container(width=700):
            keep_and_export(run)
    explore = go("explore", lambda: state.current().select_run(latest_fit(run)))
    st.button("Explore this run", key="explore_run", on_click=explore)


if __name__ == "__main__":
    show()
