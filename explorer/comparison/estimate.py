"""How long a sweep will take, from a few steps timed on this machine."""

import time
import timeit
from collections.abc import Callable
from threading import Event

import numpy as np
import torch

from explorer.comparison.bench import Bench
from explorer.comparison.request import Sweep
from explorer.comparison.sweep import Track
from explorer.errors import InputError
from explorer.graph.split import Split
from explorer.kernels.devices import choose_device
from explorer.recommenders.builtin.lightgcn import LINK_SETTINGS
from explorer.recommenders.registry import model_class
from explorer.recommenders.settings import Settings, StepSettings
from explorer.training.loop import CHECKS, Progress, fit
from explorer.training.metrics import VALIDATION_USERS, evaluate

_MOST_TIMED_STEPS = 30
_TIMING_SECONDS = 0.3
_TIMED_USERS = 500
_SECONDS_PER_PATH = 4e-8  # in a sparse product
_SECONDS_PER_PAIR = 1e-8  # to fill a dense table of items
_PROBE_SIZE = 768


def estimate_seconds(bench: Bench, sweep: Sweep, stop: Event | None = None) -> float:
    """The time in one process. It is a guide, not a promise."""
    split, stop = bench.split, stop or Event()
    tracks = [Track(each, sweep, bench) for each in sweep.candidates(split.train)]
    ends = [track for track in tracks if track.candidate in (sweep.depths[0], sweep.depths[-1])]
    layers = [track.candidate.layers for track in ends]
    at_ends = [_one_fit(split, track.start, sweep.device, stop) for track in ends]
    total = 0.0
    for track in tracks:
        if track.candidate.model == ends[0].candidate.model:
            seconds = float(np.interp(track.candidate.layers, layers, at_ends))
        else:
            try:
                seconds = _one_fit(split, track.start, sweep.device, stop)
            except InputError:  # the sweep will leave this model out
                continue
        total += seconds * (track.total + len(set(track.start.choose) & {*LINK_SETTINGS}))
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

    def note_time(progress: Progress) -> None:
        times.append(time.perf_counter())
        if progress.step and (times[-1] - times[1] > _TIMING_SECONDS or stop.is_set()):
            enough.set()

    model = fit(
        split.train,
        settings,
        halt_at=_MOST_TIMED_STEPS,
        device=device,
        stop=enough,
        report=note_time,
        finish=False,
    ).model
    check = _quickest(lambda: evaluate(model, split.validation, most_users=_TIMED_USERS))
    users = len(split.validation.users)
    check *= min(VALIDATION_USERS, users) / min(_TIMED_USERS, users)
    preparing, *steps = np.diff(times)
    # The quickest step is taken, since others share the machine with the page that is loading.
    return preparing + settings.steps * min(steps) + (CHECKS + 1) * check


def _quickest(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=2))


def _closed_form(split: Split, settings: Settings, device: str) -> float:
    """These have no step to time, so their work is counted: two-hop paths, and an inverse."""
    graph, kind = split.train, model_class(settings.model)
    if kind.why_unsuited(graph) or kind.why_too_large(graph, choose_device(device)):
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
