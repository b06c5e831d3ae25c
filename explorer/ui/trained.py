"""The one way for a page to get a trained run of the current graph."""

import time
from collections.abc import Iterable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.recommenders.base import GradientRecommender
from explorer.recommenders.registry import model_class
from explorer.runs.library import model_title
from explorer.runs.run import Run
from explorer.ui.plan import Plan, standard_plan
from explorer.ui.state import current
from explorer.ui.widgets.text import safe, showing_errors
from explorer.workspace.jobs import Job

TINY_EDGES = 2_000  # any model trains in about a second
SMALL_EDGES = 40_000  # most models do, so training starts unasked
SMALL_EDGES_WITHOUT_STEPS = 200_000
PATIENCE = 1.5  # seconds that a page waits before it shows progress


def runs() -> list[Run]:
    """This visitor's runs of the current graph and split, newest first."""
    state = current()
    return state.store.runs.of(state.dataset.key)


def add(run: Run) -> None:
    """Make a run of the current graph the newest, so that pages show it for its model and K."""
    state = current()
    state.store.runs.add(state.dataset.key, run)


def exact(layers: int | None = None, model: str | None = None) -> Run | None:
    """The default recipe's run, if it exists or the graph is tiny. Nothing is drawn."""
    plan, kept = standard_plan(layers, model), current().store.runs
    run = next(filter(plan.matches, kept.of(plan.dataset.key, standard=True)), None)
    if run is None and 0 < plan.dataset.graph.n_edges <= TINY_EDGES:
        run = plan.train()
        kept.add(plan.dataset.key, run, standard=True)
    return run


def depths(layers: Iterable[int]) -> dict[int, Run]:
    """The default recipe's runs at these K. For any that are missing, progress or an offer."""
    wanted = list(layers)
    if missing := [standard_plan(depth) for depth in wanted if not exact(depth)]:
        with _note_row("depths_note"):
            _obtain(missing, "depths")
    return {depth: run for depth in wanted if (run := exact(depth))}


def shown() -> Run | None:
    """The newest run for the current model, K and seed.

    Failing that, it is the nearest run of this graph, or None, and a line on the page says so,
    with the training's progress or an offer to start it.
    """
    plan = standard_plan()
    if not plan.dataset.graph.n_edges:
        return None
    run = _preferred(plan) or exact()
    if run is None:
        with _note_row("run_note"):
            nearest = min(runs(), key=lambda run: run.settings.model != plan.model, default=None)
            showing = nearest and f"Showing {_describe(nearest, plan)}."
            _obtain([plan], "run", showing or f"{plan.title} is not trained on this graph yet.")
        return exact() or nearest
    if run.record.stopped:
        st.caption(f"Showing a run that was stopped, with the weights of step {run.record.steps}.")
    return run


def _preferred(plan: Plan) -> Run | None:
    """A run that the visitor made or opened comes before one that was trained unasked."""
    unasked = current().store.runs.of(plan.dataset.key, standard=True)
    return min(filter(plan.matches, runs()), key=lambda run: run in unasked, default=None)


def _describe(run: Run, plan: Plan) -> str:
    used = run.settings
    seed = "" if used.seed == plan.seed else f" with seed {used.seed}"
    return f"{model_title(used.model, used.layers)}{seed}, the nearest that is trained"


def _note_row(key: str) -> DeltaGenerator:
    return st.container(key=key, horizontal=True, vertical_alignment="center")


def _obtain(plans: list[Plan], purpose: str, note: str | None = None) -> None:
    """Train these plans in the background: unasked on a small graph, and otherwise on a click."""
    store, first = current().store, plans[0]
    name = f"{purpose} {id(current())}"
    wish = (first.dataset.key, first.model, first.seed, first.layers if purpose == "run" else None)

    def work(job: Job[None]) -> None:
        for plan in plans:
            run = plan.train(job.stop, job.report, scoring=job.report)
            if run.record.stopped:
                return
            store.runs.add(plan.dataset.key, run, standard=True)

    def start() -> None:
        st.session_state[f"{purpose}_wish"] = wish
        with showing_errors():
            store.jobs.start(name, work)

    job = store.jobs.get(name) if st.session_state.get(f"{purpose}_wish") == wish else None
    finished_earlier = job and not (job.running or job.error or job.stop.is_set())
    if (job is None or finished_earlier) and _starts_unasked(first):
        start()
        job = store.jobs.get(name)
        if job and job.wait(PATIENCE / len(plans)) and not job.error:
            return
    if note:
        st.caption(note, width="content")
    if job and job.running:
        progress(job)
        st.button("Stop", key=f"{purpose}_stop", on_click=job.stop.set)
        return
    if job and job.error:
        st.error(safe(job.error))
    label = f"Train {first.title}" if len(plans) == 1 else f"Train the {len(plans)} missing depths"
    st.button(label, key=f"{purpose}_train", type="primary", on_click=start)


def _starts_unasked(plan: Plan) -> bool:
    has_steps = issubclass(model_class(plan.model), GradientRecommender)
    return plan.dataset.graph.n_edges <= (SMALL_EDGES if has_steps else SMALL_EDGES_WITHOUT_STEPS)


@st.fragment(run_every=0.3)
def progress(job: Job[None]) -> None:
    """Follow a job that reports a training's steps, and rerun the page when it ends."""
    if not job.running:
        st.rerun()
    if isinstance(latest := job.progress, float):
        st.progress(latest, "Scoring the test edges")
    elif latest and latest.total:
        used = latest.model.settings
        text = f"Training {model_title(used.model, used.layers)}: step {latest.step:,}"
        st.progress(latest.step / latest.total, f"{text} of {latest.total:,}")
    else:
        waited = time.monotonic() - job.started
        st.progress(0, f"{'Waiting for a turn' if job.waiting else 'Preparing'} ({waited:.0f} s)")
