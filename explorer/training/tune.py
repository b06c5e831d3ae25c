"""Choosing a recipe's open settings by short trials, before the training that is kept."""

import time
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import torch

from explorer.errors import Stopped
from explorer.graph.split import Split
from explorer.progress import Progress
from explorer.recommenders.registry import model_class
from explorer.recommenders.search import (
    FEWEST_USERS,
    Metric,
    Scale,
    Space,
    choosing_users,
    search,
)
from explorer.recommenders.settings import Settings, StepSettings, written
from explorer.training.loop import Fit, Step, fit
from explorer.training.metrics import Check, halves, trial_metric
from explorer.training.recipes import changed

SHORTER = 3  # A trial takes a third of the steps. In fewer, too little λ would not yet overfit.
FEWEST_STEPS = 40  # A briefer trial favours too much λ, which clears away the random start sooner.
_BRIEF = 30  # steps. A training of fewer is a quick look, which is not worth tuning λ for.


@dataclass
class Tuned:
    settings: Settings  # Its `choose` names only what the model tunes itself, in `finish`.
    chosen: list[str] = field(default_factory=list)  # every setting that validation edges decide
    trials: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    stopped: Fit | None = None  # if it was stopped, the best trial so far
    seconds: float = 0.0


def tune(
    split: Split, settings: Settings, trials: int, device: str | torch.device, progress: Progress
) -> Tuned:
    """Search the model's space by its own metric, on half of the validation users."""
    began, validation = time.perf_counter(), halves(split.validation).choosing
    own = tuple(name for name in settings.choose if not _is_for_trials(settings, name))
    if len(choosing_users(validation)) < FEWEST_USERS:
        users, notes = len(choosing_users(split.validation)), []
        if set(settings.choose) - {*model_class(settings.model).tunes}:
            notes = [
                f"The defaults were kept, as {users} validation users are too few to choose by."
            ]
        return Tuned(changed(settings, choose=()), notes=notes)
    space = open_space(settings, trials)
    tried = _Trials(split, space, device, progress)
    try:
        best = search(shortened(settings), space, tried.measure)
    except Stopped:
        if tried.best is None:
            raise
        kept = tried.best
        kept.stopped, kept.checks = True, [Check.of(kept.model, validation, kept.steps)]
        note = "It was stopped during the short trials, so the best of those is kept."
        return Tuned(kept.model.settings, notes=[note], stopped=kept)
    settings = changed(settings, choose=own, **{name: getattr(best, name) for name in space})
    numbers = {
        name: [pair for pair in pairs if not isinstance(pair[0], str)]
        for name, pairs in tried.figures.items()
    }
    notes = [tried.account(name, getattr(best, name)) for name in tried.figures]
    return Tuned(settings, [*space, *own], numbers, notes, seconds=time.perf_counter() - began)


def open_space(settings: Settings, trials: int) -> Space:
    """Return the axes that short trials will search."""
    is_brief = isinstance(settings, StepSettings) and settings.steps < _BRIEF
    return {
        name: Scale(trials) if isinstance(axis, Scale) else axis
        for name, axis in model_class(settings.model).space(settings).items()
        if name in settings.choose and not (is_brief and isinstance(axis, Scale))
    }


def spoken(setting: str) -> str:
    return "λ" if setting == "penalty" else setting.replace("_", " ")


def _is_for_trials(settings: Settings, name: str) -> bool:
    kind = model_class(settings.model)
    return name in kind.tunes or name in kind.space(settings)


def shortened(settings: Settings) -> Settings:
    if not isinstance(settings, StepSettings):
        return settings
    return changed(
        settings, steps=min(settings.steps, max(settings.steps // SHORTER, FEWEST_STEPS))
    )


class _Trials:
    """Measures settings by a short training each, and remembers what it found."""

    def __init__(
        self, split: Split, space: Space, device: str | torch.device, progress: Progress
    ) -> None:
        self.figures: dict[str, list[tuple[Any, float]]] = {}  # by setting: value and metric
        self.best: Fit | None = None  # This is kept if the user stops the trials.
        self._split, self._space, self._device, self._progress = split, space, device, progress
        self._edges = cache(lambda edges: edges(split))
        self._highest, self._metric = -float("inf"), "recall"

    def measure(self, settings: Settings, name: str) -> Metric:
        graph, validation = self._split.train, halves(self._split.validation).choosing
        if own_edges := self._space[name].edges:
            graph, validation = self._edges(own_edges)

        def listener(doing: str, share: float | None, step: Step | None) -> None:
            """Pass the validation edges on, so that a live view can score the trial as it runs."""
            self._progress.listener(doing, share, step and replace(step, validation=validation))

        value = getattr(settings, name)
        doing = f"Choosing {spoken(name)}: trying {written(value)}"
        trial = fit(
            graph,
            settings.model_copy(update={"choose": ()}),
            device=self._device,
            progress=replace(self._progress, listener=listener, doing=doing),
            phase="trial",
            finish=False,
        )
        # A closed form is too large to hold on to.
        can_be_kept = isinstance(settings, StepSettings) and not own_edges
        if trial.stopped:
            if self.best is None and can_be_kept:
                self.best = trial
            raise Stopped("It was stopped.")
        metric, self._metric = trial_metric(trial.model, validation), trial.model.metric
        if len(metric):
            mean = float(metric.mean())
            self.figures.setdefault(name, []).append((value, mean if mean >= 0 else (-mean) ** 0.5))
            if can_be_kept and mean > self._highest:
                self.best, self._highest = trial, mean
        self._progress.part(doing)(1)
        return metric

    def account(self, name: str, best: object) -> str:
        tried = ", ".join(f"{mean:.4f} at {written(at)}" for at, mean in sorted(self.figures[name]))
        metric = "RMSE" if self._metric == "rmse" else "recall"
        return f"Trials chose {spoken(name)} = {written(best)}. Validation {metric} was {tried}."
