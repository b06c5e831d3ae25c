"""The one training loop."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from threading import Event

import torch
from torch import Tensor

from explorer.errors import WHAT_TO_LOWER, InputError, Stopped, TooLarge
from explorer.graph.graph import Graph
from explorer.graph.limits import require_memory
from explorer.graph.split import HeldOut
from explorer.kernels.devices import on_device
from explorer.kernels.memory import reusing_memory
from explorer.progress import SILENT, Progress
from explorer.recommenders.base import Recommender
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.registry import model_class
from explorer.recommenders.search import is_sure
from explorer.recommenders.settings import Settings
from explorer.training.metrics import Check, trial_metric
from explorer.training.steps import Stepper

CHECKS = 10
SECONDS_UNWATCHED = 1  # A `prepare` that is quicker shows no progress and cannot be stopped.
_PARTS = 100
_STILL_IMPROVING = 1.01
_SURE = 1.5  # standard errors by which an earlier step must beat the last. Checks are noisy.


@dataclass(frozen=True)
class Step:
    """The state of a fit, which is reported before the first step and after each one."""

    phase: str  # what the caller calls this fit, or else "prepare" or "finish"
    doing: str
    step: int
    total: int
    model: Recommender
    loss: Tensor | None = None  # left on the device: reading it makes a GPU wait
    validation: HeldOut | None = None
    check: Check | None = None

    @property
    def is_step(self) -> bool:
        """False during the work before or after the steps, when the model should not be shown."""
        return self.phase not in ("prepare", "finish")


def following_steps(report: Callable[[Step], None], stop: Event | None = None) -> Progress:
    """Return a progress object that passes only steps on to `report`."""
    return Progress(lambda _, __, step: report(step) if step else None, stop or Event())


@dataclass
class Fit:
    model: Recommender
    steps: int = 0  # how many steps the kept weights had taken
    checks: list[Check] = field(default_factory=list)
    stopped: bool = False
    finished: bool = False  # whether the last check came after the model's own `finish`
    seconds: float = 0.0

    @property
    def best(self) -> Check | None:
        """The latest of the checks with the highest score."""
        metric = self.model.metric
        return max(reversed(self.checks), key=lambda check: check.score(metric), default=None)

    @property
    def still_improving(self) -> bool:
        """Whether the last two checks added over 1% to the best score."""
        checks = self.checks[: len(self.checks) - self.finished]
        scores = [check.score(self.model.metric) for check in checks]
        return bool(scores) and max(scores) > _STILL_IMPROVING * max(scores[:-2] or scores)


def fit(
    graph: Graph,
    settings: Settings,
    *,
    validation: HeldOut | None = None,
    halt_at: int | None = None,
    device: str | torch.device = "auto",
    progress: Progress = SILENT,
    phase: str = "train",
    keep_best: bool = True,
    finish: bool = True,
) -> Fit:
    """Fit a model to all edges of `graph`.

    The latest weights are kept, unless `keep_best` finds an earlier check that was clearly better.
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
        _prepare(result.model, progress)
        _descend(result, validation, halt_at, keep_best, progress, phase)
        if finish and not result.stopped:
            _finish(result, validation, progress)
        return result

    with reusing_memory():
        result = on_device(device, fit_on)
    if not all(weights.isfinite().all() for weights in result.model.parameters()):
        raise InputError("Training diverged. Lower the learning rate.")
    result.seconds = time.perf_counter() - began
    return result


def _aside(progress: Progress, phase: str, model: Recommender, quiet_until: float = 0) -> Progress:
    """Return a progress object that reports the work before or after the steps as a Step."""

    def listener(doing: str, share: float | None, _: object) -> None:
        if time.monotonic() >= quiet_until:
            step = Step(phase, doing, round((share or 0) * _PARTS), _PARTS, model)
            progress.part(doing).report(share, step)

    return Progress(listener, progress.stop, progress.doing, unstoppable_until=quiet_until)


def _prepare(model: Recommender, progress: Progress) -> None:
    """Half of a closed form is of no use, so this raises if it is stopped."""
    model.progress = _aside(progress, "prepare", model, time.monotonic() + SECONDS_UNWATCHED)
    try:
        model.prepare()
    finally:
        del model.progress


def _steps(model: Recommender, total: int) -> Iterator[tuple[int, Tensor | None]]:
    """Take the steps, and yield each one's number and loss. Step 0 is the untrained model."""
    yield 0, None
    if isinstance(model, GradientRecommender):
        with closing(Stepper(model)) as take_step:
            for step in range(total):
                yield step + 1, take_step(step)


def _descend(
    result: Fit,
    validation: HeldOut | None,
    halt_at: int | None,
    keep_best: bool,
    progress: Progress,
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
            if keep_best and result.best is check and step < total:
                kept = _weights(model)
        taken = Step(phase, progress.doing, step, total, model, loss, validation, check)
        progress.report(step / total if total else None, taken)
        if progress.stopped and step < total:
            result.stopped = True
            return
    if validation and kept and result.best and result.best.step < result.steps:
        last, at_last = _weights(model), trial_metric(model, validation)
        model.load_state_dict(kept)
        if is_sure(trial_metric(model, validation) - at_last, _SURE):
            result.steps = result.best.step
        else:
            model.load_state_dict(last)


def _weights(model: Recommender) -> dict[str, Tensor]:
    return {name: value.clone() for name, value in model.state_dict().items()}


def _finish(result: Fit, validation: HeldOut | None, progress: Progress) -> None:
    model = result.model
    doing = "Choosing settings" if validation and model.settings.choose else "Finishing"
    try:
        if model.finish(validation, _aside(progress.part(doing), "finish", model)) and validation:
            result.checks.append(Check.of(model, validation, result.steps))
            result.finished = True
    except Stopped:
        result.stopped = True
    model.settings = model.settings.model_copy(update={"choose": ()})
