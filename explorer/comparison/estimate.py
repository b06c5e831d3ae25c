"""How long a sweep will take, from a few steps timed on this machine."""

import time
import timeit
from threading import Event

import numpy as np
import torch

from explorer.comparison.bench import Bench
from explorer.comparison.request import Sweep
from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.kernels.devices import choose_device
from explorer.recommenders.registry import model_class
from explorer.recommenders.settings import Settings, StepSettings
from explorer.training.loop import Step, fit, following_steps
from explorer.training.tune import open_space, shortened

_TIMED_STEPS = 6
_TRIALS_PER_SETTING = 3.3  # A search usually stops before its last trial.
_OVERHEAD = 1.3  # for the validation checks, and for the steps that are slower than the quickest
_SECONDS_PER_PATH = 4e-8  # in a sparse product
_SECONDS_PER_PAIR = 1e-8  # to fill a dense table of items
_PROBE_SIZE = 768


def estimate_seconds(bench: Bench, sweep: Sweep, stop: Event) -> float:
    """A rough figure, for one process. The middle depth is timed in place of every LightGCN."""
    graph, middle = bench.edges.sized_by, sweep.depths[len(sweep.depths) // 2]
    one_fit: dict[str, float] = {}  # seconds, by model
    total = 0.0
    for each in dict.fromkeys([middle, *sweep.candidates(graph)]):
        settings = sweep.settings(each, graph)
        if each.model not in one_fit:
            try:
                one_fit[each.model] = _fit_seconds(graph, settings, sweep.device, stop)
            except InputError:  # The sweep will leave this model out.
                continue
        trials = len(open_space(settings, sweep.trials)) * min(sweep.trials, _TRIALS_PER_SETTING)
        fits = 1 if bench.before is bench.split.train else 2
        if isinstance(settings, StepSettings):
            trials *= getattr(shortened(settings), "steps", 0) / max(settings.steps, 1)
            if sweep.seeds or each in (sweep.depths[0], middle) or each.model in sweep.models:
                fits += sweep.most_seeds - 1
        total += one_fit[each.model] * (trials + fits)
    return total


def about(seconds: float) -> str:
    """A duration, with no more digits than an estimate deserves."""
    if seconds < 90:
        return f"about {max(5, 5 * round(seconds / 5))} s"
    minutes = seconds / 60
    return f"about {minutes:.0f} minutes" if minutes < 90 else f"about {minutes / 60:.1f} hours"


def _fit_seconds(graph: Graph, settings: Settings, device: str, stop: Event) -> float:
    if not isinstance(settings, StepSettings):
        return _closed_form_seconds(graph, settings, choose_device(device))
    times = []

    def note_time(taken: Step) -> None:
        if taken.loss is not None:
            float(taken.loss)  # On a GPU, a step has only been launched until its loss is read.
        times.append(time.perf_counter())

    progress = following_steps(note_time, stop)
    fit(graph, settings, halt_at=_TIMED_STEPS, device=device, progress=progress, finish=False)
    # The quickest step is taken, because the others share the machine with a page that is loading.
    return _OVERHEAD * settings.steps * min(np.diff(times[-_TIMED_STEPS:]), default=0)


def _closed_form_seconds(graph: Graph, settings: Settings, device: torch.device) -> float:
    """There is no step to time, so the work is counted: two-hop paths, and an inverse."""
    kind = model_class(settings.model)
    if kind.why_too_large(graph, device):
        return 0.0
    degrees = {"user pairs": graph.item_degrees, "item pairs": graph.user_degrees}
    paths = sum(np.square(degrees[it], dtype=float).sum() for it in degrees.keys() & kind.card.work)
    seconds = _SECONDS_PER_PATH * float(paths)
    if "item inverse" in kind.card.work:
        square = torch.ones(_PROBE_SIZE, _PROBE_SIZE, device=device)
        product = min(timeit.repeat(lambda: float((square @ square)[0, 0]), number=1, repeat=2))
        side = min(graph.n_items, graph.n_users)
        seconds += product * (side / _PROBE_SIZE) ** 3 + _SECONDS_PER_PAIR * side * graph.n_items
    return seconds
