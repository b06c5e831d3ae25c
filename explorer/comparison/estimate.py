"""How long a sweep will take, from a few steps timed on this machine."""

import time
import timeit
from collections.abc import Callable
from threading import Event

import numpy as np
import torch

from explorer.comparison.bench import Bench
from explorer.comparison.request import Sweep
from explorer.errors import InputError
from explorer.graph.split import Split
from explorer.kernels.devices import choose_device
from explorer.recommenders.base import why_unsuited
from explorer.recommenders.registry import model_class
from explorer.recommenders.settings import Settings, StepSettings
from explorer.training.loop import CHECKS, Step, fit, following_steps
from explorer.training.metrics import VALIDATION_USERS, evaluate, halves
from explorer.training.tune import open_space, shortened

_MOST_TIMED_STEPS = 30
_TIMING_SECONDS = 0.3
_TIMED_USERS = 500
_SECONDS_PER_PATH = 4e-8  # in a sparse product
_SECONDS_PER_PAIR = 1e-8  # to fill a dense table of items
_PROBE_SIZE = 768
_TRIALS_PER_SETTING = 3.3


def estimate_seconds(bench: Bench, sweep: Sweep, stop: Event | None = None) -> float:
    """The time in one process. It is a guide, not a promise."""
    split, stop = bench.split, stop or Event()
    graph, ends = bench.edges.sized_by, (sweep.depths[0], sweep.depths[-1])
    at_ends = [_one_fit(split, sweep.settings(each, graph), sweep.device, stop) for each in ends]
    total = 0.0
    for each in sweep.candidates(graph):
        settings = sweep.settings(each, graph)
        if each.model == ends[0].model:
            seconds = float(np.interp(each.layers, [end.layers for end in ends], at_ends))
        else:
            try:
                seconds = _one_fit(split, settings, sweep.device, stop)
            except InputError:  # the sweep will leave this model out
                continue
        trials = len(open_space(settings, sweep.trials)) * min(sweep.trials, _TRIALS_PER_SETTING)
        fits = 1.0 + bench.refits + trials
        if isinstance(settings, StepSettings):
            is_repeated = sweep.seeds or each in ends or each.model in sweep.models
            saved = 1 - getattr(shortened(settings), "steps", 0) / max(settings.steps, 1)
            fits += (sweep.most_seeds - 1 if is_repeated else 0) - trials * saved
        total += seconds * fits
    return total


def about(seconds: float) -> str:
    """A duration, with no more digits than an estimate deserves."""
    if seconds < 90:
        return f"about {max(5, 5 * round(seconds / 5))} s"
    minutes = seconds / 60
    return f"about {minutes:.0f} minutes" if minutes < 90 else f"about {minutes / 60:.1f} hours"


def _one_fit(split: Split, settings: Settings, device: str, stop: Event) -> float:
    if not isinstance(settings, StepSettings):
        return _closed_form(split, settings, device)
    times, enough = [time.perf_counter()], Event()

    def note_time(taken: Step) -> None:
        if taken.loss is not None:
            float(taken.loss)  # on a card, a step has only been launched until its loss is read
        times.append(time.perf_counter())
        if taken.step and (times[-1] - times[1] > _TIMING_SECONDS or stop.is_set()):
            enough.set()

    model = fit(
        split.train,
        settings,
        halt_at=_MOST_TIMED_STEPS,
        device=device,
        progress=following_steps(note_time, enough),
        finish=False,
    ).model
    validation = halves(split.validation).choosing
    check = _quickest(lambda: evaluate(model, validation, most_users=_TIMED_USERS))
    users = len(validation.users)
    check *= min(VALIDATION_USERS, users) / min(_TIMED_USERS, users)
    preparing, *steps = np.diff(times)
    # The quickest step is taken, since others share the machine with the page that is loading.
    return preparing + settings.steps * min(steps) + (CHECKS + 1) * check


def _quickest(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=2))


def _closed_form(split: Split, settings: Settings, device: str) -> float:
    """These have no step to time, so their work is counted: two-hop paths, and an inverse."""
    graph, kind = split.train, model_class(settings.model)
    if why_unsuited(kind, graph) or kind.why_too_large(graph, choose_device(device)):
        return 0.0
    through = {"user pairs": graph.item_degrees, "item pairs": graph.user_degrees}
    paths = sum(
        (through[each].astype(float) ** 2).sum() for each in through.keys() & kind.card.work
    )
    seconds = _SECONDS_PER_PATH * float(paths)
    if "item inverse" in kind.card.work:
        square = torch.ones(_PROBE_SIZE, _PROBE_SIZE, device=choose_device(device))
        product = _quickest(lambda: float((square @ square)[0, 0]))
        seconds += product * (min(graph.n_items, graph.n_users) / _PROBE_SIZE) ** 3
        seconds += _SECONDS_PER_PAIR * graph.n_items**2
    return seconds
