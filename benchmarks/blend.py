"""The default blend on catalogues of about 40,000 items: training it, and listing everyone.

    python -m benchmarks.blend [gowalla] [yelp2018] [dated] [--beside FOLDER]

Training is all that `train` does: it tunes, fits, tests and refits.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.checkouts import THIS_CHECKOUT, add_beside_option, call_in
from benchmarks.data import train_and_test
from benchmarks.timing import print_table
from explorer import load, recommend, train
from explorer.graph.generator import generate
from explorer.graph.graph import Graph

DATA = ["gowalla", "yelp2018", "dated"]


def dated() -> Graph:
    """A generated graph in which users and items each have a season, so that all signals count."""
    graph, rng = generate(20_000, 40_000, 0.0006, 16).graph, np.random.default_rng(0)
    seasons = rng.random(graph.n_users)[graph.users] + rng.random(graph.n_items)[graph.items]
    seconds = 1.5e9 + 3e7 * (seasons + rng.random(graph.n_edges))
    return load(graph.pairs().assign(time=seconds.astype(int))).graph


def measure(name: str, cpu_time: bool) -> list[float]:
    graph = dated() if name == "dated" else train_and_test(name)[0]
    clock = time.process_time if cpu_time else time.perf_counter
    began = clock()
    run = train(graph, "blend")
    trained = clock()
    recommend(run)
    return [trained - began, clock() - trained, run.record.test["recall@20"]]


def rows(names: list[str], older: Path | None, cpu_time: bool) -> Iterator[list[str]]:
    for name in names:
        now = call_in(THIS_CHECKOUT, measure, name, cpu_time)
        cells = [f"{now[0]:.1f}", f"{now[1]:.1f}", f"{now[2]:.4f}"]
        if older:
            then = call_in(older, measure, name, cpu_time)
            for column in (0, 1):
                cells[column] += f" against {then[column]:.1f}: {then[column] / now[column]:.2f}×"
            cells[2] += f" against {then[2]:.4f}"
        yield [name, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=DATA)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    add_beside_option(parser)
    asked = parser.parse_args()
    header = ["Data", "Training, s", "Everyone's lists, s", "Test Recall@20"]
    print_table(header, rows(asked.data, asked.beside, asked.cpu_time))


if __name__ == "__main__":
    main()
