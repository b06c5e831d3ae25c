"""The protocol: split, fit, score the test edges once, and refit."""

import time
from threading import Event
from typing import Any

import torch

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.split import HeldOut, Split, SplitKind, hold_out, split_graph, why_not_split
from explorer.kernels.ranking import Watch
from explorer.recommenders.plugins import plugin_of
from explorer.recommenders.registry import DEFAULT_MODEL
from explorer.runs.run import Record, Run
from explorer.training.loop import Fit, Report, fit
from explorer.training.metrics import evaluate_unless_stopped
from explorer.training.recipes import default_recipe, settings_for


def train(
    graph: Graph,
    model: str = DEFAULT_MODEL,
    *,
    recipe: str | None = None,
    test: Graph | None = None,
    split: SplitKind | Split = "auto",
    refit: bool = True,
    device: str | torch.device = "auto",
    stop: Event | None = None,
    report: Report | None = None,
    scoring: Watch | None = None,
    **chosen: Any,
) -> Run:
    """Train a model, with any settings in `chosen` (such as `layers` and `seed`) over the recipe's.

    Without `test`, edges are held out of `graph` for validation and for the test, and the model is
    then refitted on all of them. With `test`, it is fitted once, on all of `graph`. Setting `stop`
    ends the training early, with the weights as they are. `report` follows the steps, and `scoring`
    the test.
    """
    seed = settings_for(graph, model, recipe, **chosen).seed
    held_out: HeldOut | None
    if test is not None:
        parts, held_out = None, _held_out_from_file(graph, test)
    else:
        parts = split if isinstance(split, Split) else split_graph(graph, split, seed)
        held_out = parts.test if parts else None
    fitted_on = parts.train if parts else graph
    fitted = fit(
        fitted_on,
        settings_for(fitted_on, model, recipe, **chosen),
        validation=parts.validation if parts else None,
        device=device,
        stop=stop,
        report=report,
    )
    run = run_of(fitted, graph, parts, recipe)
    if test is not None:
        run.record.split_digest = f"{graph.digest}-{test.digest}"
    if held_out:
        _score(run, held_out, stop, scoring)
    else:
        run.record.notes.append(f"No metric is shown. {why_not_split(graph)}")
    return refitted(run, stop=stop, report=report) if refit and not fitted.stopped else run


def run_of(fitted: Fit, data: Graph, split: Split | None, recipe: str | None = None) -> Run:
    """A fit as a run, not yet scored on test edges."""
    plugin = plugin_of(fitted.model.settings.model)
    record = Record(
        data_digest=data.digest,
        split_digest=split.digest if split else None,
        recipe=recipe or default_recipe(fitted.model.settings.model),
        plugin=plugin.file if plugin else None,
        plugin_digest=plugin.digest if plugin else None,
        device=fitted.model.device.type,
        steps=fitted.steps,
        checks=fitted.checks,
        seconds={"train": fitted.seconds, "evaluate": 0.0},
        stopped=fitted.stopped,
        still_improving=fitted.still_improving,
        notes=list(split.notes) if split else [],
    )
    return Run(fitted.model, data, split, record)


def refitted(run: Run, *, stop: Event | None = None, report: Report | None = None) -> Run:
    """The run with its model fitted again on all its data. Stopping leaves the run as it was."""
    if run.model.graph.n_edges == run.data.n_edges:
        return run
    fitted = fit(
        run.data,
        run.settings,
        halt_at=run.record.steps,
        device=run.model.device,
        stop=stop,
        report=report,
        phase="refit",
    )
    if fitted.stopped:
        return run
    record = Record(**run.record.model_dump(exclude={"id", "created", "refitted"}), refitted=True)
    record.seconds["refit"] = fitted.seconds
    record.seconds["train"] += fitted.seconds
    return Run(fitted.model, run.data, run.split, record)


def _held_out_from_file(graph: Graph, test: Graph) -> HeldOut:
    held_out = hold_out(graph, test)
    if test.n_edges == held_out.already_known:
        raise InputError("The test data has no pair that is not also in the training data.")
    return held_out


def _score(run: Run, held_out: HeldOut, stop: Event | None, watch: Watch | None) -> None:
    began, record = time.perf_counter(), run.record
    scores = evaluate_unless_stopped(run.model, held_out, stop, watch)
    if scores is None:
        record.notes.append("No metric is shown. It was stopped before the test edges were scored.")
        return
    record.test = scores.summary()
    record.seconds["evaluate"] = time.perf_counter() - began
    if held_out.cold_users:
        record.notes.append(
            f"Test users without a training edge: {held_out.cold_users:,}. They were scored on "
            "the list that a new user gets."
        )
    if held_out.cold_items:
        record.notes.append(
            f"Test items without a training edge: {held_out.cold_items:,}. Their edges count as "
            "misses."
        )
    if held_out.already_known:
        record.notes.append(
            f"Test pairs left out because they are also training edges: {held_out.already_known:,}."
        )
