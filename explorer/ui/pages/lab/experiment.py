"""What every experiment shares: predict, run in the background, and read what happened.

A result is kept in the workspace, as a note on its graph.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import Any, Generic

import streamlit as st

from explorer.graph.examples import EXAMPLES
from explorer.lab.findings import Direction, Finding
from explorer.lab.kept import Kept, Outcome
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.controls import control, row
from explorer.ui.widgets.text import action, safe
from explorer.workspace.dataset import Dataset, digest_of
from explorer.workspace.jobs import Job

_TICK = 0.6
_ADVICE = "Choose what you expect, then press Run."


@dataclass(frozen=True)
class Experiment(Generic[Outcome]):
    card: str
    title: str
    choices: object  # with the graph and the seed, its `repr` says all that decides the outcome
    question: str
    answers: dict[Direction, str]
    before: Outcome  # what is drawn until it runs
    run: Callable[[Dataset, Event, Callable[[Outcome, str, float], None]], Outcome]
    finding: Callable[[Outcome], Finding | None]
    draw: Callable[[Outcome], None]
    settings: Callable[[], None]  # draws the controls beside the prediction
    example: str | None = None  # the graph to run on instead, if this one is too small
    advice: str | None = None

    @property
    def note(self) -> str:
        state = current()
        return f"lab {digest_of(self.card, state.dataset.key, state.seed, self.choices)}"

    @property
    def attempt(self) -> Job[None] | None:
        return next(iter(current().jobs.under(self.note)), None)

    @property
    def kept(self) -> Kept | None:
        state = current()
        with suppress(ValueError):
            return Kept.model_validate_json(state.workspace.note(state.dataset.id, self.note) or "")
        return None


def show_experiment(experiment: Experiment[Outcome]) -> None:
    attempt = experiment.attempt
    running = attempt if attempt and attempt.running else None
    kept = None if running else experiment.kept
    _predict_and_run(experiment, running, kept)

    def live() -> None:
        outcome = experiment.before
        with st.container(key="lab_status"):
            if running:
                job.progress(running)
                outcome = running.so_far or outcome
            elif kept:
                st.container(key="lab_finding").markdown(_verdict(kept))
                outcome = kept.outcome(outcome)
            elif attempt and attempt.error:
                job.failure(attempt)
            else:
                stopped = attempt and "It was stopped before there was a result."
                st.caption(stopped or experiment.advice or _ADVICE)
        experiment.draw(outcome)

    job.watch(running, live, every=_TICK)


def titled_chart(title: str, explanation: str, figure: Any, key: str, height: int) -> None:
    st.markdown(f"**{title}**", help=explanation)
    chart(figure, key=f"lab_{key}", height=height, description=f"{title}. {explanation}")


def offer_example(name: str) -> None:
    title = EXAMPLES[name].title
    st.button(f"Use {title}", key="lab_example", on_click=current().use_example, args=(name,))


def _predict_and_run(
    experiment: Experiment[Outcome], running: Job[None] | None, kept: Kept | None
) -> None:
    predictions = st.session_state.setdefault("lab_predictions", {})
    prediction = predictions.get(experiment.card)
    if running or kept:
        prediction = running.key[-1] if running else kept and kept.prediction

    def reset() -> None:
        state = current()
        if attempt := experiment.attempt:
            state.jobs.discard(attempt)
        state.workspace.write_note(state.dataset.id, experiment.note, None)
        predictions.pop(experiment.card, None)

    with row("lab_predict"):
        control(
            st.segmented_control,
            f"**Predict.** {experiment.question}",
            experiment.answers,
            key=f"lab_prediction_{experiment.card}",
            value=prediction,
            on_change=lambda direction: predictions.update({experiment.card: direction}),
            format_func=lambda direction: experiment.answers.get(direction, ""),
            disabled=bool(running or kept),
        )
        if running:
            st.button("Stop", key="lab_stop", on_click=running.stop.set)
        elif kept:
            st.button("Start again", key="lab_reset", on_click=reset)
        else:
            where = f" on {EXAMPLES[experiment.example].title}" if experiment.example else ""
            start = action(lambda: _start(experiment, predictions.get(experiment.card)))
            st.button(f"Run{where}", key="lab_run", type="primary", on_click=start)
        st.space("stretch")
        experiment.settings()


def _start(experiment: Experiment[Outcome], prediction: Direction | None) -> None:
    """The prediction ends the job's key, so it cannot be changed once the job has begun."""
    state = current()
    if experiment.example:
        state.use_example(experiment.example)
    workspace, dataset, note = state.workspace, state.dataset, experiment.note

    def run(shared: Job[Outcome]) -> Outcome:
        return experiment.run(
            dataset, shared.stop, lambda so_far, doing, share: shared.say(doing, share, so_far)
        )

    def work(attempt: Job[None]) -> None:
        outcome = state.visitor.shared(dataset, note, run, attempt) or experiment.before
        if (finding := experiment.finding(outcome)) and not attempt.is_discarded:
            kept = Kept(prediction=prediction, stopped=attempt.stop.is_set(), finding=finding)
            workspace.write_note(dataset.id, note, kept.with_outcome(outcome).model_dump_json())

    attempt = experiment.attempt
    if not (experiment.kept or (attempt and attempt.running)):
        title = f"The Lab's “{experiment.title}” on {dataset.title}"
        state.jobs.start((note, dataset.key, prediction), title, work)


def _verdict(kept: Kept) -> str:
    verdict = ""
    if kept.stopped:
        unmarked = ", so your prediction is not marked" * (kept.prediction is not None)
        verdict = f"**Stopped early{unmarked}.** "
    elif kept.prediction is not None:
        right = kept.prediction == kept.finding.direction
        verdict = ":green[**As you predicted.**] " if right else "**Not what you predicted.** "
    return verdict + safe(kept.finding.sentence)
