"""What every experiment shares: predict, run in the background, and read what happened.

A result is kept in the workspace, as a note on its graph.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.charts import Spec
from explorer.graph.examples import EXAMPLES
from explorer.lab.results import Direction, Result
from explorer.progress import Progress
from explorer.ui.pages.lab.card import show_finding
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.text import action, safe
from explorer.workspace.dataset import Dataset, digest_of
from explorer.workspace.jobs import Job

_REDRAWS = 20  # of the charts, in the course of a run


@dataclass(frozen=True)
class Experiment:
    card: str
    title: str
    choices: object  # its `repr`, the graph and the seed decide the result
    question: str
    answers: tuple[str, str, str]  # for higher, the same and lower
    run: Callable[[Dataset, Progress], Result]
    draw: Callable[[Result], None]
    unsuited: str | None = None  # why it cannot run on this graph
    example: str = "recipes"  # the graph to run on in that case

    @property
    def note(self) -> str:
        state = current()
        return f"lab {digest_of(self.card, state.dataset.key, state.seed, self.choices)}"

    @property
    def attempt(self) -> Job[None] | None:
        return next(iter(current().jobs.under(self.note)), None)

    @property
    def stored(self) -> Result | None:
        state = current()
        text = state.workspace.note(state.dataset.id, self.note)
        with suppress(ValueError):
            return Result.model_validate_json(text or "")
        return None


def show_experiment(experiment: Experiment, prediction_place: DeltaGenerator) -> None:
    attempt = experiment.attempt
    running = attempt if attempt and attempt.running else None
    stored = None if running else experiment.stored
    with prediction_place:
        _predict_and_run(experiment, running, stored)
    with st.container(key="lab_status"):
        if running:
            job.watch(running, lambda: int(running.share * _REDRAWS))
            job.progress(running)
        elif stored and stored.finding:
            show_finding(_verdict(stored) + safe(stored.finding.sentence))
        elif attempt and attempt.error:
            job.failure(attempt)
        elif attempt:
            st.caption("It was stopped before there was a result.")
        else:
            st.caption(experiment.unsuited or "Choose what you expect, then press Run.")
    experiment.draw((running.so_far if running else stored) or Result())


def titled_chart(title: str, explanation: str, figure: Spec, key: str, height: int) -> None:
    st.markdown(f"**{title}**", help=explanation)
    chart(figure, key=f"lab_{key}", height=height, description=f"{title}. {explanation}")


def _predict_and_run(
    experiment: Experiment, running: Job[None] | None, stored: Result | None
) -> None:
    state, predictions = current(), st.session_state.setdefault("lab_predictions", {})
    prediction = stored.prediction if stored else predictions.get(experiment.card)
    answers = dict(zip(Direction, experiment.answers, strict=True))

    def start_again() -> None:
        if attempt := experiment.attempt:
            state.jobs.discard(attempt)
        state.workspace.write_note(state.dataset.id, experiment.note, None)
        predictions.pop(experiment.card, None)

    control(
        st.segmented_control,
        f"**Predict.** {experiment.question}",
        answers,
        key=f"lab_prediction_{experiment.card}",
        value=running.key[-1] if running else prediction,
        on_change=lambda direction: predictions.update({experiment.card: direction}),
        format_func=answers.get,
        disabled=bool(running or stored),
        wrap=True,
    )
    if running:
        st.button("Stop", key="lab_stop", on_click=running.stop.set)
    elif stored:
        st.button("Start again", key="lab_reset", on_click=start_again)
    else:
        label = f"Run on {EXAMPLES[experiment.example].title}" if experiment.unsuited else "Run"
        st.button(label, key="lab_run", type="primary", on_click=action(_start, experiment))


def _start(experiment: Experiment) -> None:
    """The prediction ends the job's key, so it cannot be changed once the job has begun."""
    state, prediction = current(), st.session_state.lab_predictions.get(experiment.card)
    if experiment.unsuited:
        state.use_example(experiment.example)
    workspace, dataset, note = state.workspace, state.dataset, experiment.note

    def work(attempt: Job[None]) -> None:
        result = state.visitor.shared(
            dataset, note, lambda runner: experiment.run(dataset, runner.progress), attempt
        )
        if result and result.finding and not attempt.is_discarded:
            own = {"prediction": prediction, "stopped": attempt.stop.is_set()}
            workspace.write_note(dataset.id, note, result.model_copy(update=own).model_dump_json())

    attempt = experiment.attempt
    if not (experiment.stored or (attempt and attempt.running)):
        title = f"The Lab's “{experiment.title}” on {dataset.title}"
        state.jobs.start((note, dataset.key, prediction), title, work)


def _verdict(result: Result) -> str:
    if result.prediction is None:
        return "**Stopped early.** " if result.stopped else ""
    if result.stopped:
        return "**Stopped early, so your prediction is not marked.** "
    if result.finding and result.prediction == result.finding.direction:
        return ":green[**As you predicted.**] "
    return "**Not what you predicted.** "
