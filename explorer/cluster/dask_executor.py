"""The executor whose tasks run on a Dask cluster."""

import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker

from explorer.cluster.worker import Shared, run_task, running_threads
from explorer.errors import InputError
from explorer.recommenders.plugins import install_plugins, loaded_plugins
from explorer.training.executor import Executor, Task

SECONDS_WITHOUT_WORKERS = 30
_POLL_SECONDS = 0.25
_GONE = "All of the cluster's workers have gone, and none came back."
_PAUSED = (
    "All of the cluster's workers have paused, as they are near their memory limit. "
    "Start them with --memory-limit 0 or a higher one."
)


class DaskExecutor(Executor):
    """If a worker dies, the scheduler runs its task again, so no result is lost."""

    def __init__(self, client: Client) -> None:
        self.client = client

    @property
    def slots(self) -> int:
        return self.client.run_on_scheduler(running_threads)

    def run(self, shared: Any, next_task: Callable[[], Task | None], stop: Event) -> Iterator[Any]:
        job = f"explorer-{uuid4().hex}"
        running: set[Future] = set()
        try:
            self._share(shared, job)
            yield from self._results(job, next_task, running, stop)
        except KilledWorker as error:
            raise InputError(
                "One task brought down several workers in turn, most likely for want of memory. "
                "Give the workers more, or start fewer on each machine."
            ) from error
        except (CancelledError, OSError) as error:
            raise InputError("The connection to the Dask scheduler was lost.") from error
        finally:
            for future in running:
                future.release()
            if self.client.status == "running":
                with suppress(OSError):  # A worker that has gone holds no copy to remove.
                    self.client.unregister_worker_plugin(job)

    def _share(self, shared: Any, job: str) -> None:
        prepare = partial(install_plugins, loaded_plugins())
        # The scheduler keeps it even if a worker dies meanwhile, and sends it to the successor.
        with suppress(OSError):
            self.client.register_plugin(Shared(shared, prepare), name=job)

    def _results(
        self, job: str, next_task: Callable[[], Task | None], running: set[Future], stop: Event
    ) -> Iterator[Any]:
        finished: SimpleQueue[Future] = SimpleQueue()
        staffed = time.monotonic()
        while not stop.is_set():
            if self.client.status != "running":
                raise ConnectionError
            if slots := self.slots:
                staffed = time.monotonic()
            elif time.monotonic() - staffed > SECONDS_WITHOUT_WORKERS:
                raise InputError(_PAUSED if self.client.nthreads() else _GONE)
            while len(running) < max(1, slots) and (task := next_task()):
                future = self.client.submit(run_task, job, pickle.dumps(task), pure=False)
                future.add_done_callback(finished.put)
                running.add(future)
            if not running:
                return
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if future.status in ("lost", "pending"):  # it finished on a worker that then died
                future.add_done_callback(finished.put)
                continue
            result = pickle.loads(future.result())
            running.remove(future)
            future.release()
            yield result
