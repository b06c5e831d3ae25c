"""The protocol: split, tune, fit, test and refit. Every scored run is made by `make_run`."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Any

import torch

from explorer.datasets.load import Loaded, unpacked
from explorer.errors import InputError, Stopped, note
from explorer.graph.graph import Graph
from explorer.graph.split import Split, SplitKind, split_graph
from explorer.progress import SILENT, Progress
from explorer.recommenders.plugins import plugin_of
from explorer.recommenders.registry import DEFAULT_MODEL
from explorer.recommenders.search import TRIALS
from explorer.recommenders.settings import Settings
from explorer.runs.run import Record, Run
from explorer.runs.scoring import SCORING, Edges, tested
from explorer.training.loop import Fit, Step, fit
from explorer.training.metrics import VALIDATION_USERS, evaluate, halves
from explorer.training.recipes import changed, default_recipe, settings_for
from explorer.training.tune import Tuned, tune

SECONDS_AFTER_STOP = 5  # A stopped run is still tested, if that takes no longer than this.


def make_run(
    edges: Edges,
    settings: Settings,
    progress: Progress = SILENT,
    *,
    device: str | torch.device = "auto",
    trials: int = TRIALS,
    score_all: bool = False,
    refit: bool = False,
    compared: bool = False,
) -> Run:
    """Tune and fit a model without the test edges, and then score those very weights on them.

    If it is stopped, the latest model is kept and scored. A run that is to be `compared` with
    others raises Stopped instead, and always gets a validation score.
    """
    began, split = time.perf_counter(), edges.split
    tuned = tune(split, settings, trials, device, progress) if split else Tuned(settings)
    if edges.later and not (compared or tuned.stopped or tuned.settings.choose):
        split = None  # With nothing left to tune, a validation fit would be wasted.
    fitted = tuned.stopped or _first_fit(edges, split, tuned.settings, device, progress)
    run = run_of(fitted, edges.data, split)
    run.record.inputs = inputs_of(edges, settings, trials, score_all)
    run.record.split_digest, run.record.trials = edges.digest, tuned.trials
    run.record.chosen = [] if fitted.stopped else tuned.chosen
    run.record.notes += tuned.notes
    run.record.seconds |= {"choose": tuned.seconds, "train": time.perf_counter() - began}
    try:
        if split and not fitted.stopped:
            comparing = halves(split.validation).comparing
            scores = evaluate(run.model, comparing, most_users=VALIDATION_USERS)
            run.record.validation = scores.recall
        if split and edges.before_test is not split.train:
            run = _fitted_up_to_test(run, edges, progress)
        if compared:
            progress()
        grace = 0 if compared else SECONDS_AFTER_STOP
        run = tested(run, edges.test, score_all, progress.with_grace(grace))
        return refitted(run, progress) if refit and not run.record.stopped else run
    except KeyboardInterrupt:  # The training is done, and may have taken hours.
        undone = "scored" if edges.test and run.record.test is None else "refitted"
        note(f"Interrupted. The trained model is kept, but was not {undone}.")
        run.record.stopped = True
        return run


def _first_fit(
    edges: Edges,
    split: Split | None,
    settings: Settings,
    device: str | torch.device,
    progress: Progress,
) -> Fit:
    """Fit the training edges. Validation picks the step to keep, and what the model tunes itself.

    When the test edges come from a file, the last step is always kept.
    """
    if split is None:
        return fit(edges.data, settings, device=device, progress=progress.part("Training"))
    return fit(
        split.train,
        settings,
        validation=halves(split.validation).choosing,
        device=device,
        progress=progress.part("Training to validate" if edges.later else "Training"),
        phase="validation" if edges.later else "train",
        keep_best=not edges.later,
    )


def _fitted_up_to_test(run: Run, edges: Edges, progress: Progress) -> Run:
    """Fit again with the validation edges too, as they are the newest that precede the test."""
    record, phase = run.record, "train" if edges.later else "before test"
    progress = progress.part("Training again, with the validation edges")
    if record.stopped or not (fitted := _fitted_again(run, edges.before_test, progress, phase)):
        record.stopped = True
        record.notes.append("It was stopped, so it has not learned from the validation edges.")
        return run
    record.saw_validation, record.device = True, fitted.model.device.type
    record.seconds["choose"] = record.seconds["train"]
    record.seconds["train"] += fitted.seconds
    return replace(run, model=fitted.model, split=None if edges.later else run.split)


def refitted(run: Run, progress: Progress = SILENT) -> Run:
    """Fit all the data as a new run, whose parent is this one. If stopped, return this one."""
    if run.record.refitted or run.split is None:
        return run
    fitted = _fitted_again(run, run.data, progress.part("Refitting on all edges"), "refit")
    if fitted is None:
        return run
    facts = run.record.model_dump(exclude={"id", "created", "inputs"})
    record = Record.model_validate(facts | {"refitted": True, "parent": run.record.id})
    record.seconds["refit"] = fitted.seconds
    record.seconds["train"] += fitted.seconds
    return replace(run, model=fitted.model, record=record, test_lists=None)


def _fitted_again(run: Run, graph: Graph, progress: Progress, phase: str) -> Fit | None:
    """Fit more edges with the run's settings and number of steps. Return None if stopped."""
    device, steps = run.model.device, run.record.steps
    with suppress(Stopped):
        again = fit(
            graph, run.settings, halt_at=steps, device=device, progress=progress, phase=phase
        )
        return None if again.stopped else again
    return None


def run_of(fitted: Fit, data: Graph, split: Split | None) -> Run:
    """Wrap a fit as a run that has no test score yet."""
    model = fitted.model.settings.model
    plugin = plugin_of(model)
    record = Record(
        data_digest=data.digest,
        split_digest=split.digest if split else None,
        recipe=default_recipe(model),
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


def inputs_of(
    edges: Edges, settings: Settings, trials: int = TRIALS, score_all: bool = False
) -> str:
    """Return a digest of everything that decides a run's result, apart from the device."""
    plugin = plugin_of(settings.model)
    tuning = (sorted(settings.choose), trials, edges.split and edges.split.digest)
    inputs = (
        edges.digest or edges.data.digest,
        changed(settings, choose=()).model_dump_json(),
        tuning if settings.choose else None,
        plugin and plugin.digest,
        score_all,
    )
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def prepared(
    graph: Graph,
    split: SplitKind | Split,
    test: Graph | None,
    model: str,
    recipe: str | None,
    chosen: dict[str, Any],
) -> tuple[Edges, Settings]:
    """Split the graph, and size the recipe to it."""
    settings = settings_for(graph, model, recipe, **chosen)
    cut = split if isinstance(split, Split) else None
    if cut is None and (test is None or settings.choose):
        cut = split_graph(graph, str(split), settings.seed, with_test=test is None)
    edges = Edges(graph, cut, test)
    return edges, settings_for(edges.sized_by, model, recipe, **chosen)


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
    report: Callable[[Step], None] | None = None,
    scoring: Callable[[float], None] | None = None,
    progress: Progress | None = None,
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
        progress: A `Progress` to report to, in place of those two.
        **chosen: Settings over the recipe's, such as `layers=2`. None of these is tuned.
    """

    def listener(doing: str, share: float | None, step: Step | None) -> None:
        if step and report:
            report(step)
        elif doing == SCORING and scoring:
            scoring(share or 0.0)

    edges, settings = prepared(*unpacked(graph, split, test), model, recipe, chosen)
    if edges.later and edges.test and not len(edges.test.users):
        raise InputError("The test data has no pair that is not also in the training data.")
    progress = (progress or Progress(listener)).stopped_by(stop)
    run = make_run(edges, settings, progress, device=device, score_all=score_all, refit=refit)
    run.record.recipe = recipe or run.record.recipe
    return run
