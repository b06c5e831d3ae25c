"""What every experiment shares: predict, run in the background, and read what happened."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Event
from typing import Any, Generic, TypeVar

import streamlit as st

from explorer.datasets.examples import EXAMPLES
from explorer.lab.findings import Direction, Finding
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.controls import control, row, seed_control
from explorer.ui.widgets.text import safe, showing_errors
from explorer.workspace.jobs import Job, Key

Outcome = TypeVar("Outcome")
_TICK = 0.6
_ADVICE = "Choose what you expect, then run it. Every number comes from that run."


@dataclass(frozen=True)
class Experiment(Generic[Outcome]):
    card: str
    choices: Hashable  # with the graph and the seed, all that decides the outcome
    question: str
    answers: dict[Direction, str]
    before: Outcome  # what is drawn until it runs
    run: Callable[[Event, Callable[[Outcome, str, float], None]], Outcome]
    finding: Callable[[Outcome], Finding | None]
    draw: Callable[[Outcome], None]
    example: str | None = None  # the graph to run on instead, if this one is too small
    advice: str | None = None
    settings: Callable[[], None] | None = None  # draws more controls, beside the seed


def show_experiment(experiment: Experiment[Outcome]) -> None:
    attempt = next(iter(current().jobs.under(*_inputs(experiment))), None)
    running = bool(attempt and attempt.running)
    _predict_and_run(experiment, attempt, running)

    def live() -> None:
        outcome = experiment.before
        with st.container(key="lab_status"):
            if attempt:
                outcome = _status(experiment, attempt, running)
            else:
                st.caption(experiment.advice or _ADVICE)
        experiment.draw(outcome)

    job.watch(attempt, live, every=_TICK)


def titled_chart(title: str, explanation: str, figure: Any, key: str, height: int) -> None:
    st.markdown(f"**{title}**", help=explanation)
    chart(figure, key=f"lab_{key}", height=height, description=f"{title}. {explanation}")


def offer_example(name: str) -> None:
    title = EXAMPLES[name].title
    st.button(f"Use {title}", key="lab_example", on_click=current().use_example, args=(name,))


def _predict_and_run(
    experiment: Experiment[Outcome], attempt: Job[Outcome] | None, running: bool
) -> None:
    predictions = st.session_state.setdefault("lab_predictions", {})
    prediction = attempt.key[-1] if attempt else predictions.get(experiment.card)

    def start() -> None:
        if experiment.example:
            current().use_example(experiment.example)
        st.session_state.lab_starting = True

    def reset() -> None:
        assert attempt
        current().jobs.discard(attempt)
        predictions.pop(experiment.card, None)

    starting = st.session_state.pop("lab_starting", False) and not attempt
    with row("lab_predict"):
        control(
            st.segmented_control,
            f"**Predict.** {experiment.question}",
            experiment.answers,
            key=f"lab_prediction_{experiment.card}",
            value=prediction,
            on_change=lambda direction: predictions.update({experiment.card: direction}),
            format_func=lambda direction: experiment.answers.get(direction, ""),
            disabled=attempt is not None,
        )
        if attempt and running:
            st.button("Stop", key="lab_stop", on_click=attempt.stop.set)
        elif attempt:
            st.button("Start again", key="lab_reset", on_click=reset)
        else:
            where = f" on {EXAMPLES[experiment.example].title}" if experiment.example else ""
            st.button(f"Run{where}", key="lab_run", type="primary", on_click=start)
        st.space("stretch")
        if experiment.settings:
            experiment.settings()
        with st.container(width=130):
            seed_control()
    if starting:
        with showing_errors():
            _start(experiment, prediction)
            st.rerun()


def _start(experiment: Experiment[Outcome], prediction: Hashable) -> None:
    """The prediction ends the job's key, so it cannot be changed once the job has begun."""

    def work(attempt: Job[Outcome]) -> Outcome:
        return experiment.run(
            attempt.stop, lambda so_far, doing, share: attempt.say(doing, share, so_far)
        )

    title = f"The Lab's experiment “{experiment.card}” on {current().dataset.title}"
    current().jobs.start((*_inputs(experiment), prediction), title, work)


def _status(experiment: Experiment[Outcome], attempt: Job[Outcome], running: bool) -> Outcome:
    """Say how the attempt stands, and return its outcome so far."""
    outcome, prediction = attempt.result or attempt.so_far or experiment.before, attempt.key[-1]
    if running:
        job.progress(attempt)
    elif attempt.error:
        job.failure(attempt)
    elif finding := experiment.finding(outcome):
        verdict = ""
        if attempt.stop.is_set():
            verdict = (
                "**Stopped early"
                + ", so your prediction is not marked" * (prediction is not None)
                + ".** "
            )
        elif prediction is not None:
            right = prediction == finding.direction
            verdict = ":green[**As you predicted.**] " if right else "**Not what you predicted.** "
        with st.container(key="lab_finding"):
            st.markdown(verdict + safe(finding.sentence))
    else:
        st.caption("It was stopped before there was a result.")
    return outcome


def _inputs(experiment: Experiment[Any]) -> Key:
    state = current()
    return "lab", experiment.card, state.dataset.key, state.seed, experiment.choices
