"""The long calls as users get them: with a progress bar, unless they follow the work themselves."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from explorer.comparison import sweep
from explorer.datasets import load as loading
from explorer.errors import explaining_out_of_memory
from explorer.lab import feedback
from explorer.maps import exports as maps
from explorer.progress import progress_if_slow
from explorer.runs import make, serving
from explorer.runs import similar as neighbours

Given = ParamSpec("Given")
Result = TypeVar("Result")
Step = tuple[str, float, float | None]


def _with_progress(
    call: Callable[Given, Result], **callbacks: Callable[..., Step]
) -> Callable[Given, Result]:
    """Each of `callbacks` turns what that keyword of the call is told into a step of the bar."""

    @wraps(call)
    def shown(*given: Given.args, **named: Given.kwargs) -> Result:
        with progress_if_slow() as advance, explaining_out_of_memory():

            def follow(step_of: Callable[..., Step]) -> Callable[..., None]:
                return lambda *told: advance(*step_of(*told))

            if callbacks.keys().isdisjoint(named):
                named.update({name: follow(step_of) for name, step_of in callbacks.items()})
            return call(*given, **named)

    shown.__module__ = __name__  # where pickle finds it
    return shown


def _ranking(done: float) -> Step:
    return "Ranking", done, 1


def _comparing(so_far: Any) -> Step:
    return so_far.doing, so_far.done, so_far.total


load = _with_progress(loading.load, report=lambda *step: step)
train = _with_progress(
    make.train,
    report=lambda progress: (progress.doing, progress.step, progress.total),
    scoring=lambda done: ("Scoring the test edges", done, 1),
)
recommend = _with_progress(serving.recommend, watch=_ranking)
similar = _with_progress(neighbours.similar, watch=_ranking)
map_of = _with_progress(maps.map_of, watch=lambda done: (maps.LAYING_OUT, done, 1))
compare = _with_progress(sweep.compare, report=_comparing)
simulate = _with_progress(feedback.simulate, report=lambda _, doing, done: (doing, done, 1))
