"""The protocol: split, fit, score the test edges once, and refit."""

import time
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np
import torch

from explorer.datasets.load import Loaded, unpacked
from explorer.errors import InputError, Stopped, note
from explorer.graph.graph import Graph
from explorer.graph.split import HeldOut, Split, SplitKind, hold_out, split_graph, why_not_split
from explorer.kernels.ranking import Watch
from explorer.recommenders.plugins import plugin_of
from explorer.recommenders.registry import DEFAULT_MODEL
from explorer.runs.run import Record, Run
from explorer.runs.settle import Settled, settle
from explorer.training.loop import Fit, Progress, Report, fit
from explorer.training.metrics import TOP, evaluate_unless_stopped, users_to_score
from explorer.training.rating_errors import bias_errors, rating_errors
from explorer.training.recipes import default_recipe, settings_for

_FITTING_SHARE = 0.8  # of the time that a test takes, where it needs a fit of its own


def train(
    graph: Graph | Loaded,
    model: str = DEFAULT_MODEL,
    *,
    recipe: str | None = None,
    test: Graph | Loaded | None = None,
    split: SplitKind | Split = "auto",
    refit: bool = True,
    score_all: bool = False,
    device: str | torch.device = "auto",
    stop: Event | None = None,
    report: Report | None = None,
    scoring: Watch | None = None,
    **chosen: Any,
) -> Run:
    """Train a model, and score it on edges that it never saw.

    Args:
        graph: The data: a graph, or what `load` returns, with its split and any test edges.
        model: A model's name.
        recipe: One of that model's recipes; by default, its first.
        test: Edges to score on. The model is then fitted to all of `graph`. Without them, edges are
            held out of `graph` for validation and for the test.
        split: How edges are held out: "auto", "date", "time", "random", a day such as "2011-11-09",
            or a split that is already made. With `test`, it cuts only validation edges.
        refit: Whether to fit the model again on all edges, once it is scored.
        score_all: Score every test user, even on a graph so large that a sample is usual.
        device: "auto", "cpu" or "cuda".
        stop: Set it to end the training early, with the weights as they are.
        report: Called after each step.
        scoring: Told the share of the test that is done.
        **chosen: Settings over the recipe's, such as `layers=2`. None of these is tuned.
    """
    graph, split, test = unpacked(graph, split, test)
    settings = settings_for(graph, model, recipe, **chosen)
    held_out: HeldOut | None
    if test is not None:
        held_out, kept = _held_out_from_file(graph, test), None
        cut = _validation_cut(graph, split, settings.seed) if settings.choose else None
    else:
        cut = kept = split if isinstance(split, Split) else split_graph(graph, split, settings.seed)
        held_out = kept.test if kept else None
    on_cut = settings_for(cut.train, model, recipe, **chosen) if cut else settings
    settled, began = Settled(on_cut if kept else settings), time.perf_counter()
    if cut and on_cut.choose:
        settled = settle(
            settled.settings, on_cut, cut, fully=not kept, device=device, stop=stop, report=report
        )
    seconds_choosing = time.perf_counter() - began
    fitted = fit(
        kept.train if kept else graph,
        settled.settings,
        validation=kept.validation if kept else None,
        device=device,
        stop=stop,
        report=None if settled.stopped else report,
    )
    if trial := settled.stopped:  # what was on show when it was stopped is what is kept
        if trial.steps:
            fitted.model.load_state_dict(trial.model.state_dict())
        fitted.steps, fitted.stopped = trial.steps, True
    run = run_of(fitted, graph, kept, recipe)
    run.record.chosen = [] if fitted.stopped else settled.chosen
    run.record.notes += settled.notes
    run.record.seconds["choose"] = seconds_choosing
    run.record.seconds["train"] += seconds_choosing
    if test is not None:
        run.record.split_digest = f"{graph.digest}-{test.digest}"
    try:
        if held_out:
            most_users = None if score_all else users_to_score(held_out)
            run = _scored(run, held_out, most_users, stop, scoring or (lambda _: None))
        else:
            run.record.notes.append(f"No metric is shown. {why_not_split(graph)}")
        return refitted(run, stop=stop, report=report) if refit and not fitted.stopped else run
    except KeyboardInterrupt:  # the training itself is done, and may have taken hours
        undone = "scored" if held_out and run.record.test is None else "refitted"
        note(f"Interrupted. The trained model is kept, but was not {undone}.")
        run.record.stopped = True
        return run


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
    if (fitted := _fitted_again(run, run.data, stop, report)) is None:
        return run
    record = Record(**run.record.model_dump(exclude={"id", "created", "refitted"}), refitted=True)
    record.seconds["refit"] = fitted.seconds
    record.seconds["train"] += fitted.seconds
    return replace(run, model=fitted.model, record=record)


def _fitted_again(run: Run, graph: Graph, stop: Event | None, report: Report | None) -> Fit | None:
    """With all that the run chose, on more edges. None if stopped."""
    device, steps = run.model.device, run.record.steps
    with suppress(Stopped):
        fitted = fit(
            graph,
            run.settings,
            halt_at=steps,
            device=device,
            stop=stop,
            report=report,
            phase="refit",
        )
        return None if fitted.stopped else fitted
    return None


def _validation_cut(graph: Graph, split: SplitKind | Split, seed: int) -> Split | None:
    return split if isinstance(split, Split) else split_graph(graph, split, seed, with_test=False)


def _held_out_from_file(graph: Graph, test: Graph) -> HeldOut:
    held_out = hold_out(graph, test)
    if test.n_edges == held_out.already_known:
        raise InputError("The test data has no pair that is not also in the training data.")
    return held_out


def _scored(
    run: Run, held_out: HeldOut, most_users: int | None, stop: Event | None, watch: Watch
) -> Run:
    began, record, model, fitting = time.perf_counter(), run.record, run.model, 0.0

    def report(progress: Progress) -> None:
        if progress.total and progress.phase != "finish":
            watch(_FITTING_SHARE * progress.step / progress.total)

    if run.split and run.split.before_test is not run.split.train:
        if not record.stopped and (
            again := _fitted_again(run, run.split.before_test, stop, report)
        ):
            model, fitting = again.model, _FITTING_SHARE
        else:
            record.notes.append("It was stopped, so it was tested without the validation edges.")
    scores = evaluate_unless_stopped(
        model, held_out, stop, lambda done: watch(fitting + (1 - fitting) * done), TOP, most_users
    )
    if scores is None:
        record.notes.append("No metric is shown. It was stopped before the test edges were scored.")
        return run
    record.test = scores.summary()
    if errors := rating_errors(model, held_out):
        baseline = bias_errors(model.graph, held_out)
        record.test |= errors | {f"biases_{name}": value for name, value in baseline.items()}
    record.seconds["evaluate"] = time.perf_counter() - began
    _note_what_was_scored(record, held_out)
    return replace(run, test_lists=scores.lists.astype(np.int32))


def _note_what_was_scored(record: Record, held_out: HeldOut) -> None:
    assert record.test
    if sample := record.test.get("scored_users"):
        record.notes.append(
            f"A fixed sample of {sample:,} of the {len(held_out.users):,} test users was scored: "
            f"Recall@20 is within {record.test['recall@20_margin']:.4f} of all users', with 95% "
            "confidence. Coverage and Gini are the sample's. To score all, use train --score-all."
        )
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
