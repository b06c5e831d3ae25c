"""The default verdict, and how long it takes.

python -m benchmarks.verdict [recipes] [books] [movietweetings] [online-retail] [noise]
"""

import os
import sys
from collections import Counter
from pathlib import Path

from benchmarks.timing import print_table
from explorer.comparison.estimate import estimate_seconds
from explorer.comparison.request import Sweep
from explorer.comparison.results import Comparison
from explorer.comparison.standings import standings
from explorer.comparison.sweep import compare
from explorer.comparison.verdict import verdict_of
from explorer.datasets.examples import example
from explorer.datasets.generator import generate
from explorer.datasets.load import load
from explorer.graph.graph import Graph

FILES = {
    "books": "books/interactions.csv",
    "movietweetings": "movietweetings/ratings.dat",
    "online-retail": "online-retail/online_retail.csv.gz",
}


def noise_graph(seed: int) -> Graph:
    return generate(60, 100, 0.1, tastes=1, skew=0, seed=seed).graph


def main() -> None:
    names = sys.argv[1:] or ["recipes", "books"]
    header = ["Data", "Verdict", "Best K", "Seconds", "Estimate", "First result", "First LightGCN"]
    print_table(header, (_noise_row() if name == "noise" else _row(name) for name in names))


def _row(name: str) -> list[object]:
    folder = Path(os.environ.get("EXPLORER_TEST_DATA", ""))
    graph = load(folder / FILES[name]).graph if name in FILES else example(name)
    first = {}

    def note_first_results(so_far: Comparison) -> None:
        for candidate in so_far.results:
            first.setdefault(candidate.model, so_far.seconds)

    found = compare(graph, report=note_first_results)
    estimate = estimate_seconds(found.bench, Sweep())
    verdict = verdict_of(found)
    assert verdict
    table = standings(list(found.results.values()), found.depths[0])
    print(table.to_string(index=False), *verdict.notes, sep="\n", file=sys.stderr)
    times = (found.seconds, estimate, min(first.values()), first["lightgcn"])
    said = f"{verdict.answer}: {verdict.sentence}"
    return [name, said, verdict.best_layers, *(f"{seconds:.1f}" for seconds in times)]


def _noise_row() -> list[object]:
    verdicts = (verdict_of(compare(noise_graph(seed))) for seed in range(20))
    answers = Counter(verdict.answer for verdict in verdicts if verdict)
    return ["20 noise graphs", ", ".join(f"{count} {answer}" for answer, count in answers.items())]


if __name__ == "__main__":
    main()
