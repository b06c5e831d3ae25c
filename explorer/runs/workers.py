"""Sharing out work on one run. Each worker opens its own copy, so this serves every model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from threading import Event
from typing import Any

from explorer.kernels.devices import explaining_out_of_memory
from explorer.runs.run import Run
from explorer.runs.storage import pack_run, unpack_run
from explorer.training.executor import Executor

Work = Callable[[Run, Any], Any]


@dataclass(frozen=True)
class Workers:
    executor: Executor
    device: str = "auto"  # what each worker computes on
    partitions: int | None = None  # how many blocks to cut the users into, if that is given

    def map(self, work: Work, run: Run, blocks: Sequence[Any]) -> Iterator[Any]:
        """`work(run, block)` for each block, in order."""
        tasks = (partial(_task, number, block) for number, block in enumerate(blocks))
        job = _Job(work, run, self.device)
        waiting, due = {}, 0
        for number, result in self.executor.run(job, lambda: next(tasks, None), Event()):
            waiting[number] = result
            while due in waiting:
                yield waiting.pop(due)
                due += 1


class _Job:
    """This is sent once to each worker. The run travels in the form in which it is saved."""

    def __init__(self, work: Work, run: Run, device: str) -> None:
        self.work, self._packed, self._data, self._device = work, pack_run(run), run.data, device

    @cached_property
    def run(self) -> Run:
        return unpack_run(*self._packed, self._data, self._device)


def _task(number: int, block: Any, job: _Job, stop: Event) -> tuple[int, Any]:
    with explaining_out_of_memory():
        return number, job.work(job.run, block)
