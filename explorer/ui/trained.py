"""The one way for a page to get a trained run of the current graph."""

from collections.abc import Iterable
from contextlib import suppress

import streamlit as st

from explorer.errors import InputError
from explorer.recommenders.registry import DEFAULT_MODEL
from explorer.runs.run import Run
from explorer.ui.state import current
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.text import action, refusing, safe
from explorer.workspace.plan import Plan
from explorer.workspace.visitor import DEFAULT_RUN

TINY_EDGES = 2_000  # any model trains in about a second
SMALL_EDGES = 40_000  # most models do, so training starts unasked
QUICK_EDGES = 200_000  # LightGCN, and the models without steps, take a few seconds
MOST_OFFERED = 30  # each run that is offered is held in memory
PATIENCE = 1.5  # seconds that a page waits before it shows progress


def runs(model: str | None = None) -> list[Run]:
    """The runs of the current graph and split, newest first: the visitor's, then default ones."""
    state = current()
    entries = [each for each in state.workspace.runs(state.dataset) if model in (None, each.model)]
    picked = state.link.get("run"), state.link.get("export")
    own = []
    for entry in (e for place, e in enumerate(entries) if place < MOST_OFFERED or e.id in picked):
        with suppress(InputError):  # opening it on the Workspace page says what is wrong
            own.append(state.workspace.run(entry))
    unasked = state.visitor.unasked_runs(state.dataset)
    return own + [run for run in unasked if run not in own and model in (None, run.settings.model)]


def preferred(layers: int | None = None, model: str | None = None) -> Run | None:
    """The run that was picked, else the visitor's newest that finished, else the default run.

    On a tiny graph, the default run is trained at once. Nothing is drawn.
    """
    state = current()
    visitor, plan = state.visitor, state.plan(layers, model)
    picked = state.link.get("run") if plan.layers == state.plan().layers else None
    run = visitor.own_run_like(plan, picked) or visitor.run_of(plan)
    if run is None and 0 < state.graph.n_edges <= TINY_EDGES and (run := visitor.trained(plan)):
        visitor.add_unasked(plan, run)
    return run


def depths(layers: Iterable[int]) -> dict[int, Run]:
    """LightGCN's preferred runs at these K. Missing ones are trained, or offered to be."""
    state, wanted = current(), list(layers)
    if not all(preferred(depth, DEFAULT_MODEL) for depth in wanted):
        plans = [state.plan(depth, DEFAULT_MODEL) for depth in wanted]
        _obtain([plan for plan in plans if not state.visitor.own_run_like(plan)], "depths")
    return {depth: run for depth in wanted if (run := preferred(depth, DEFAULT_MODEL))}


def shown() -> Run | None:
    """The preferred run for the current model, K and seed.

    While that is missing, a run of the same model at another K or seed stands in, if there is one.
    A line on the page says so, with the training's progress or an offer to start it.
    """
    state = current()
    plan = state.plan()
    if (run := preferred()) or not state.graph.n_edges:
        return run
    note = f"{plan.title} is not trained on this graph yet."
    nearest = min(runs(plan.model), key=lambda run: run.record.stopped, default=None)
    if nearest:
        title = state.visitor.title(nearest)
        if nearest.settings.seed != plan.seed:
            title += f", seed {nearest.settings.seed}"
        note = f"Showing {title}, the nearest that is trained."
    _obtain([plan], "run", note)
    return preferred() or nearest


def run_control(run: Run | None) -> None:
    """Where the visitor has runs of this model, K and seed, name the one shown and offer all."""
    state = current()
    if run is None:
        return
    plan, entry, used = state.plan(), state.visitor.entry(run), run.settings
    offered = {each.id: each.label for each in state.visitor.entries_like(plan)}
    if not offered or (used.model, used.layers, used.seed) != (plan.model, plan.layers, plan.seed):
        return
    usual = state.visitor.run_of(plan)
    if not (usual and state.visitor.entry(usual)):
        offered[DEFAULT_RUN] = "default run"
    controls.select(
        "Run",
        {id: label[0].upper() + label[1:] for id, label in offered.items()},
        key="shown_run",
        value=entry.id if entry else DEFAULT_RUN,
        on_change=lambda id: state.choose("run", id),
        width=210,
    )


def _obtain(plans: list[Plan], purpose: str, note: str | None = None) -> None:
    """Train these plans in the background: unasked on a small graph, and otherwise on a click."""
    state = current()
    visitor, plans = state.visitor, plans or [state.plan()]
    training = state.jobs.get(visitor.training_key(plans))
    # One that failed or was stopped starts again only on a click.
    is_due = not (training and (training.running or training.error or training.stop.is_set()))
    if is_due and _starts_unasked(plans[0]):
        with refusing():
            training = visitor.train(plans, slot=f"{purpose} {id(state)}")
            if training.wait(PATIENCE / len(plans)) and not training.error:
                return
    with st.container(key=f"{purpose}_note", horizontal=True, vertical_alignment="center"):
        if note:
            st.caption(safe(note), width="content")
        if not job.follow(training, f"{purpose}_stop"):
            missing = [plan for plan in plans if not visitor.run_of(plan)] or plans
            what = missing[0].title if len(missing) == 1 else f"the {len(missing)} missing depths"
            start = action(visitor.train, plans)
            st.button(safe(f"Train {what}"), f"{purpose}_train", type="primary", on_click=start)


def _starts_unasked(plan: Plan) -> bool:
    is_slow = plan.has_steps and plan.model != DEFAULT_MODEL
    return plan.dataset.graph.n_edges <= (SMALL_EDGES if is_slow else QUICK_EDGES)
