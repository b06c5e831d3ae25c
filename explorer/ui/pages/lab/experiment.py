"""What every experiment shares: predict, run in the background, and read what happened."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Event
from typing import Any, Generic, TypeVar

import streamlit as st

from explorer.datasets.examples import EXAMPLES
from explorer.lab.findings import Direction, Finding
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.controls import row, seed_control
from explorer.ui.widgets.text import safe, showing_errors
from explorer.workspace.jobs import Job

Outcome = TypeVar("Outcome")
_TICK = 0.6
_MOST_ATTEMPTS = 30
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


@dataclass(frozen=True)
class _Attempt:
    prediction: Direction | None
    job: Job[Any]


def show_experiment(experiment: Experiment[Outcome]) -> None:
    attempt = _attempts().get(_identity(experiment))
    card, started = st.session_state.get("lab_started", (None, None))
    if card == experiment.card and started is not attempt and started.job.running:
        started.job.stop.set()  # its graph or its choices have changed
    running = bool(attempt and attempt.job.running)
    _predict_and_run(experiment, attempt, running)

    @st.fragment(run_every=_TICK if running else None)
    def live() -> None:
        if running and attempt and not attempt.job.running:
            st.rerun()
        outcome = experiment.before
        with st.container(key="lab_status"):
            if attempt:
                outcome = _status(experiment, attempt, running)
            else:
                st.caption(experiment.advice or _ADVICE)
        experiment.draw(outcome)

    live()


def titled_chart(title: str, explanation: str, figure: Any, key: str, height: int) -> None:
    st.markdown(f"**{title}**", help=explanation)
    chart(figure, key=f"lab_{key}", height=height, description=f"{title}. {explanation}")


def offer_example(name: str) -> None:
    title = EXAMPLES[name].title
    st.button(f"Use {title}", key="lab_example", on_click=current().use_example, args=(name,))


def _predict_and_run(
    experiment: Experiment[Outcome], attempt: _Attempt | None, running: bool
) -> None:
    key = f"lab_prediction_{experiment.card}"
    if attempt:
        st.session_state[key] = attempt.prediction

    def start() -> None:
        if experiment.example:
            current().use_example(experiment.example)
        st.session_state.lab_starting = True

    def reset() -> None:
        _attempts().pop(_identity(experiment), None)
        st.session_state[key] = None

    starting = st.session_state.pop("lab_starting", False) and not attempt
    with row("lab_predict"):
        prediction = st.segmented_control(
            f"**Predict.** {experiment.question}",
            list(experiment.answers),
            format_func=lambda direction: experiment.answers.get(direction, ""),
            key=key,
            disabled=attempt is not None,
        )
        if attempt and running:
            st.button("Stop", key="lab_stop", on_click=attempt.job.stop.set)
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


def _start(experiment: Experiment[Outcome], prediction: Direction | None) -> None:
    def work(job: Job[Outcome]) -> Outcome:
        return experiment.run(job.stop, lambda *progress: job.report(progress))

    state, attempts = current(), _attempts()
    attempt = _Attempt(prediction, state.store.jobs.start(f"lab {id(state)}", work))
    attempts[_identity(experiment)] = attempt
    st.session_state.lab_started = (experiment.card, attempt)
    for identity in list(attempts)[:-_MOST_ATTEMPTS]:
        attempts.pop(identity).job.stop.set()


def _status(experiment: Experiment[Outcome], attempt: _Attempt, running: bool) -> Outcome:
    """Say how the attempt stands, and return its outcome so far."""
    job = attempt.job
    outcome, doing, done = job.progress or (experiment.before, "Starting", 0)
    if running:
        st.progress(min(1.0, done), "Waiting for a turn" if job.waiting else doing)
        return outcome
    outcome = job.result or outcome
    if job.error:
        st.error(safe(job.error))
    elif finding := experiment.finding(outcome):
        verdict = ""
        if attempt.prediction is not None:
            right = attempt.prediction == finding.direction
            verdict = ":green[**As you predicted.**] " if right else "**Not what you predicted.** "
        with st.container(key="lab_finding"):
            st.markdown(verdict + safe(finding.sentence))
    else:
        st.caption("It was stopped before there was a result.")
    return outcome


def _attempts() -> dict[Hashable, _Attempt]:
    """The latest ones, oldest first. They hold numbers, and no model."""
    return current().store.kept.setdefault("lab", {})


def _identity(experiment: Experiment[Any]) -> Hashable:
    state = current()
    return experiment.card, state.dataset.key, state.seed, experiment.choices
