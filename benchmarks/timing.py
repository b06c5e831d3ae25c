"""Timing several things in turn, and printing the results."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence

import torch


def seconds(work: Callable[[], object]) -> float:
    """How long `work` takes, including whatever it leaves queued on a GPU."""
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    began = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - began


def typical(work: Callable[[], object], repeats: int) -> float:
    """The median time of `work`, after one run to warm up."""
    work()
    return statistics.median(seconds(work) for _ in range(repeats))


def in_turn(timers: dict[str, Callable[[], float]], rounds: int = 3) -> dict[str, float]:
    """Each timer's median. They take turns, so that a slow spell of the machine hits them all."""
    times = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in times) for name in timers}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, each row as soon as it is ready."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
