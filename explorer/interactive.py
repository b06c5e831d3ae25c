"""The long calls as users get them: with a progress bar, unless they follow the work themselves."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from explorer.comparison import sweep
from explorer.datasets import load as loading
from explorer.errors import explaining_out_of_memory
from explorer.lab import feedback
from explorer.page import run_map, story
from explorer.progress import Progress, progress_if_slow
from explorer.runs import make, serving
from explorer.runs import similar as neighbours

Given = ParamSpec("Given")
Result = TypeVar("Result")


def _with_progress(
    call: Callable[Given, Result], keyword: str, given_as: Callable[[Progress], Any]
) -> Callable[Given, Result]:
    """The call gets the bar under `keyword`, in the form that `given_as` makes of it."""

    @wraps(call)
    def shown(*given: Given.args, **named: Given.kwargs) -> Result:
        with progress_if_slow() as bar, explaining_out_of_memory():
            if named.keys().isdisjoint({"progress", "report", "scoring", "watch"}):
                named[keyword] = given_as(bar)
            return call(*given, **named)

    shown.__module__ = __name__  # where pickle finds it
    return shown


load = _with_progress(
    loading.load,
    "report",
    lambda bar: lambda doing, done, total: bar.part(doing).report(done / total if total else None),
)
train = _with_progress(make.train, "progress", lambda bar: bar)
compare = _with_progress(sweep.compare, "progress", lambda bar: bar)
recommend = _with_progress(serving.recommend, "watch", lambda bar: bar.part("Ranking"))
similar = _with_progress(neighbours.similar, "watch", lambda bar: bar.part("Ranking"))
map_of = _with_progress(run_map.map_of, "watch", lambda bar: bar.part(run_map.LAYING_OUT))
show = _with_progress(story.show, "progress", lambda bar: bar)
simulate = _with_progress(feedback.simulate, "progress", lambda bar: bar)
