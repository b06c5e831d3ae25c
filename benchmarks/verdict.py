"""The default comparison: its verdict, and the seconds until the depths and all else are in.

python -m benchmarks.verdict [--beside FOLDER] [recipes] [books] [ml-latest-small] ... [noise]
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.checkouts import THIS_CHECKOUT, add_beside_option, call_in
from benchmarks.timing import print_table
from explorer import compare, load, verdict_of
from explorer.graph.generator import generate
from explorer.graph.graph import Graph

FILES = {
    "books": "books/interactions.csv",
    "ml-latest-small": "ml-latest-small/ratings.csv",
    "movietweetings": "movietweetings/ratings.dat",
    "online-retail": "online-retail/online_retail.csv.gz",
}


def noise_graph(seed: int) -> Graph:
    """It has enough validation users for every model to be tuned."""
    return generate(200, 100, 0.1, tastes=1, skew=0, seed=seed).graph


def measure(name: str) -> tuple[str, float, float]:
    """The sentence on depth is final once the last of the depths' trainings is in."""
    graph = load(
        Path(os.environ["EXPLORER_TEST_DATA"], FILES[name]) if name in FILES else name
    ).graph
    began, first_seen = time.perf_counter(), {}

    def note_depths(so_far: Any) -> None:
        trainings = sum(len(result.repeats) for result in so_far.depths.values())
        first_seen.setdefault(trainings, time.perf_counter() - began)

    found = compare(graph, report=note_depths)
    whole, verdict = time.perf_counter() - began, verdict_of(found)
    assert verdict
    return f"{verdict.answer}: {verdict.sentence}", first_seen[max(first_seen)], whole


def rows(name: str, checkouts: list[Path]) -> Iterator[list[object]]:
    if name == "noise":
        verdicts = (verdict_of(compare(noise_graph(seed))) for seed in range(20))
        answers = Counter(verdict.answer for verdict in verdicts if verdict)
        said = ", ".join(f"{count} {answer}" for answer, count in answers.items())
        yield ["20 noise graphs", THIS_CHECKOUT.name, said]
        return
    found = []
    for checkout in checkouts:
        found.append(call_in(checkout, measure, name))
        said, *seconds = found[-1]
        yield [name, checkout.name, said, *(f"{each:.1f}" for each in seconds)]
    for older in found[1:]:
        yield [name, "", "Times sooner", *(f"{older[at] / found[0][at]:.1f}×" for at in (1, 2))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["recipes", "books"])
    add_beside_option(parser)
    options = parser.parse_args()
    checkouts = [THIS_CHECKOUT, *filter(None, [options.beside])]
    header = ["Data", "Checkout", "Verdict", "Depth sentence, s", "Whole, s"]
    print_table(header, (row for name in options.data for row in rows(name, checkouts)))
