"""The one training loop."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from threading import Event
from typing import NamedTuple

import torch
from torch import Tensor

from explorer.errors import WHAT_TO_LOWER, InputError, Stopped, TooLarge
from explorer.graph.graph import Graph
from explorer.graph.limits import require_memory
from explorer.graph.split import HeldOut
from explorer.kernels.devices import on_device
from explorer.kernels.memory import reusing_memory
from explorer.recommenders.base import GradientRecommender, Recommender
from explorer.recommenders.registry import model_class
from explorer.recommenders.settings import Settings
from explorer.training.metrics import VALIDATION_USERS, evaluate
from explorer.training.rating_errors import rating_errors
from explorer.training.steps import Stepper

CHECKS = 10
SECONDS_UNWATCHED = 1  # a quicker `prepare` shows no progress, and is let finish
_PARTS = 100
_STILL_IMPROVING = 1.01


class Check(NamedTuple):
    """Validation Recall@20 and NDCG@20 after a step, on a fixed sample of users."""

    step: int
    recall: float
    ndcg: float
    rmse: float | None = None  # of a model that predicts ratings
    mae: float | None = None

    @classmethod
    def of(cls, model: Recommender, validation: HeldOut, step: int) -> "Check":
        scores = evaluate(model, validation, most_users=VALIDATION_USERS)
        return cls(step, scores.recall, scores.ndcg, **rating_errors(model, validation))

    @property
    def merit(self) -> float:
        """Higher is better: the recall or, where ratings are predicted, 1 / RMSE."""
        return self.recall if self.rmse is None else 1 / (self.rmse + 1e-9)


@dataclass(frozen=True)
class Progress:
    """Reported before the first step and after each one. Training waits while it is read."""

    phase: str  # of steps: "trial", "rehearsal" (a whole fit, to choose by), "train" or "refit"
    step: int
    total: int
    model: Recommender
    loss: Tensor | None  # left on the device: reading it makes a GPU wait
    validation: HeldOut | None
    check: Check | None

    @property
    def is_step(self) -> bool:
        """If not, it is the work before or after the steps, and the model is not fit to show."""
        return self.phase not in ("prepare", "finish")

    @property
    def doing(self) -> str:
        if self.phase == "trial":
            if tried := [name for name in self.model.settings.choose if name.endswith("_weight")]:
                values = (f"{n[:-7]}s {getattr(self.model.settings, n):g}" for n in tried)
                return f"Weighing links: trying {', '.join(values)}"
            if "newcomers" in self.model.settings.choose:
                return "Trying newcomers' lists through their friends"
            return f"Choosing λ: trying {getattr(self.model.settings, 'penalty', 0):g}"
        if self.phase == "finish":
            return (
                "Choosing settings"
                if self.validation and self.model.settings.choose
                else "Finishing"
            )
        if self.phase == "prepare":
            return "Fitting"
        others = {"rehearsal": "Training to validate", "refit": "Refitting on all edges"}
        return others.get(self.phase, "Training")


Report = Callable[[Progress], None]


@dataclass
class Fit:
    model: Recommender
    steps: int = 0  # those behind the weights that were kept
    checks: list[Check] = field(default_factory=list)
    stopped: bool = False
    finished: bool = False  # whether the last check came after the model's own `finish`
    seconds: float = 0.0

    @property
    def best(self) -> Check | None:
        """The latest of the checks with the highest merit."""
        return max(reversed(self.checks), key=lambda check: check.merit, default=None)

    @property
    def still_improving(self) -> bool:
        """Whether the last two checks added over 1% to the best merit."""
        merits = [check.merit for check in self.checks[: len(self.checks) - self.finished]]
        return bool(merits) and max(merits) > _STILL_IMPROVING * max(merits[:-2] or merits)


def fit(
    graph: Graph,
    settings: Settings,
    *,
    validation: HeldOut | None = None,
    halt_at: int | None = None,
    device: str | torch.device = "auto",
    stop: Event | None = None,
    report: Report | None = None,
    phase: str = "train",
    finish: bool = True,
) -> Fit:
    """Fit a model to all edges of `graph`.

    With `validation`, the weights of the best check are kept; if stopped, the latest are.
    `halt_at` ends the training early without changing its schedule, which repeats such a choice on
    another graph. Without `finish`, the model is left as its last step made it.
    """
    began = time.perf_counter()
    if not graph.n_edges:
        raise InputError("The graph has no edges, so there is nothing to learn from.")
    kind = model_class(settings.model)

    def fit_on(device: torch.device) -> Fit:
        if reason := kind.why_too_large(graph, device):
            raise TooLarge(reason)
        if device.type == "cpu":  # A GPU reports that it is full; here the process would be killed.
            needed = kind.memory_needed(graph, settings)
            require_memory(needed, "Training this model", WHAT_TO_LOWER)
        result = Fit(kind(graph, settings, device).eval())
        _prepare(result.model, stop or Event(), report)
        _descend(result, validation, halt_at, stop or Event(), report, phase)
        if finish and not result.stopped:
            _finish(result, validation, stop or Event(), report)
        return result

    with reusing_memory():
        result = on_device(device, fit_on)
    if not all(weights.isfinite().all() for weights in result.model.parameters()):
        raise InputError("Training diverged. Lower the learning rate.")
    result.seconds = time.perf_counter() - began
    return result


def _prepare(model: Recommender, stop: Event, report: Report | None) -> None:
    """Half of a closed form is of no use, so stopping it raises."""
    due = time.monotonic() + SECONDS_UNWATCHED

    def watch(done: float) -> None:
        if time.monotonic() >= due:
            if report:
                report(Progress("prepare", round(done * _PARTS), _PARTS, model, None, None, None))
            if stop.is_set():
                raise Stopped(f"{model.card.title} was stopped before it was fitted.")

    model.watch = watch
    try:
        model.prepare()
    finally:
        model.watch = None


def _steps(model: Recommender, total: int) -> Iterator[tuple[int, Tensor | None]]:
    """Each step's number and loss, once it is taken. Step 0 is the start."""
    yield 0, None
    if isinstance(model, GradientRecommender):
        with closing(Stepper(model)) as take_step:
            for step in range(total):
                yield step + 1, take_step(step)


def _descend(
    result: Fit,
    validation: HeldOut | None,
    halt_at: int | None,
    stop: Event,
    report: Report | None,
    phase: str,
) -> None:
    model, total, kept = result.model, 0, None
    if isinstance(model, GradientRecommender):
        total = model.settings.steps if halt_at is None else halt_at
    check_steps = {-(-total * number // CHECKS) for number in range(1, CHECKS + 1)}
    for step, loss in _steps(model, total):
        result.steps, check = step, None
        if validation and step in check_steps:
            check = Check.of(model, validation, step)
            result.checks.append(check)
            if result.best is check and step < total:
                kept = {name: value.clone() for name, value in model.state_dict().items()}
        if report:
            report(Progress(phase, step, total, model, loss, validation, check))
        if stop.is_set() and step < total:
            result.stopped = True
            return
    if kept and result.best and result.best.step < result.steps:
        model.load_state_dict(kept)
        result.steps = result.best.step


def _finish(result: Fit, validation: HeldOut | None, stop: Event, report: Report | None) -> None:
    model = result.model

    def watch(done: float) -> None:
        if report:
            report(Progress("finish", round(done * _PARTS), _PARTS, model, None, validation, None))
        if stop.is_set():
            raise InterruptedError

    try:
        if model.finish(validation, watch) and validation:
            result.checks.append(Check.of(model, validation, result.steps))
            result.finished = True
    except InterruptedError:
        result.stopped = True
    model.settings = model.settings.model_copy(update={"choose": ()})
