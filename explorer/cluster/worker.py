"""The code that a scheduler and its workers import. Only running a task imports torch."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from threading import Event, Lock
from typing import Any

from distributed import Scheduler, Worker, WorkerPlugin, get_worker

_LIBRARIES = ("distributed", "torch", "numpy", "scipy", "pandas", "pydantic")
_NOT_ENGINE = ("ui", "cli")  # every other folder counts, so that a new one cannot be forgotten


class Shared(WorkerPlugin):
    """What all tasks of a job read. The scheduler sends it once to each worker, late ones too."""

    def __init__(self, value: Any, prepare: Callable[[], None]) -> None:
        """`prepare` runs before anything of the job is opened, which may need what it defines."""
        self._prepare = pickle.dumps(prepare)
        self._pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

    def setup(self, worker: Worker) -> None:
        self.stop, self._opening = Event(), Lock()

    def teardown(self, worker: Worker) -> None:
        self.stop.set()

    def value(self) -> Any:
        # Opened by a task, since importing torch would stall the worker's event loop.
        with self._opening:
            pickle.loads(self._prepare)()
            if self._pickled:
                self._value, self._pickled = pickle.loads(self._pickled), b""
        return self._value


def run_task(job: str, task: bytes) -> bytes:
    """Tasks and results travel as bytes, which Dask passes on without looking inside."""
    shared = get_worker().plugins.get(job)
    if not isinstance(shared, Shared):  # the job was cancelled
        return b""
    value = shared.value()
    return pickle.dumps(pickle.loads(task)(value, shared.stop), pickle.HIGHEST_PROTOCOL)


def running_threads(dask_scheduler: Scheduler) -> int:
    """A worker near its memory limit pauses: it stays connected, but takes no task."""
    return sum(worker.nthreads for worker in dask_scheduler.running)


@cache
def versions() -> dict[str, str]:
    """Return the versions that must agree across a cluster. Ours is a digest of the source."""
    found = {"Python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    found |= {name: ".".join(version(name).split(".")[:2]) for name in _LIBRARIES}
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(package.rglob("*.py"), key=Path.as_posix):
        if path.relative_to(package).parts[0] not in _NOT_ENGINE:
            digest.update(path.read_text("utf-8").encode())
    return found | {"LightGCN Explorer": f"build {digest.hexdigest()[:8]}"}
