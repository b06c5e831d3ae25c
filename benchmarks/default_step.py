"""A step of the default recipe, as `train` takes it, in milliseconds of CPU time.

python -m benchmarks.default_step [--beside FOLDER]
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from threading import Event

import numpy as np

from benchmarks.checkouts import THIS_CHECKOUT, add_beside_option, call_in
from benchmarks.data import data_file
from benchmarks.timing import in_turn, print_table
from explorer import load, train

FILES = ["books/train.csv", "ml-latest-small/ratings.csv", "gowalla/train.txt"]


def measure(file: str) -> float:
    graph, marks, stop = load(data_file(file)).graph, [], Event()

    def mark(_: object) -> None:
        marks.append(time.process_time())
        if len(marks) > 2e7 / graph.n_edges:
            stop.set()

    train(graph, choose=(), refit=False, device="cpu", report=mark, stop=stop)
    return 1000 * statistics.median(np.diff(marks))


def rows(checkouts: list[Path]) -> Iterator[list[str]]:
    for file in FILES:
        timers = {str(each): partial(call_in, each, measure, file) for each in checkouts}
        yield [file.partition("/")[0], *(f"{ms:.1f}" for ms in in_turn(timers).values())]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_beside_option(parser)
    checkouts = [THIS_CHECKOUT, *filter(None, [parser.parse_args().beside])]
    print_table(["Data", *(each.name for each in checkouts)], rows(checkouts))
