"""Work that many guests ask for at once, as a class does, is computed by one job for them all."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

from explorer.errors import InputError
from explorer.workspace.jobs import Job, Key, Result
from explorer.workspace.memory import Cache
from explorer.workspace.turns import Usage

_RESULT_BYTES = 5_000_000  # at most, as the examples are small

_results: Cache[Key, Any] = Cache()
_under_way: dict[Key, Job[Any]] = {}
_followers: Counter[Key] = Counter()
_lock = threading.Lock()


def computed_once(
    key: Key, work: Callable[[Job[Result]], Result], usage: Usage, follower: Job[Any] | None
) -> Result | None:
    """The result of `work`, which goes on for as long as anyone waits for it.

    A `follower` shows the work's progress as its own. If it is stopped, it gets the results so far.
    """

    def work_and_keep(job: Job[Result]) -> Result:
        result = work(job)
        return result if job.stop.is_set() else _results.add(key, result, _RESULT_BYTES)

    with _lock:
        if (result := _results.get(key)) is not None:
            return result
        if key not in _under_way:
            _under_way[key] = Job(key, "Shared work", work_and_keep, usage)
        job = _under_way[key]
        _followers[key] += 1
    has_ended = follower.follow(job) if follower else job.wait()
    with _lock:
        _followers[key] -= 1
        if not _followers[key]:
            del _followers[key]
            _under_way.pop(key).stop.set()
    if has_ended and job.error:
        raise InputError(job.error)
    return job.result if has_ended else job.so_far
