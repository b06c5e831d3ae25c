"""The default verdict, and how long it takes.

python -m benchmarks.verdict [recipes] [books] [movietweetings] [online-retail] [noise]
"""

import os
import sys
from collections import Counter
from pathlib import Path

from explorer.analysis.comparison import Comparison, Sweep
from explorer.analysis.standings import standings
from explorer.analysis.sweep import compare, split_for
from explorer.analysis.sweep_time import estimate_seconds
from explorer.analysis.verdict import verdict_of
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.graph.graph import Graph
from explorer.graph.load import load

FILES = {
    "books": "books/interactions.csv",
    "movietweetings": "movietweetings/ratings.dat",
    "online-retail": "online-retail/online_retail.csv.gz",
}


def noise_graph(seed: int) -> Graph:
    return generate(60, 100, 0.1, tastes=1, skew=0, seed=seed).graph


def main() -> None:
    print("| Data | Verdict | Best K | Seconds | Estimate | First result | First LightGCN |")
    print("|---|---|---|---|---|---|---|")
    for name in sys.argv[1:] or ["recipes", "books"]:
        print(_noise_row() if name == "noise" else _row(name), flush=True)


def _row(name: str) -> str:
    folder = Path(os.environ.get("EXPLORER_TEST_DATA", ""))
    graph = load(folder / FILES[name]).graph if name in FILES else example(name)
    first = {}

    def note_first_results(so_far: Comparison) -> None:
        for candidate in so_far.results:
            first.setdefault(candidate.model, so_far.seconds)

    found = compare(graph, report=note_first_results)
    estimate = estimate_seconds(split_for(graph, "auto", 0), Sweep())
    verdict = verdict_of(found)
    assert verdict
    table = standings(list(found.results.values()), found.depths[0])
    print(table.to_string(index=False), *verdict.notes, sep="\n", file=sys.stderr)
    return (
        f"| {name} | {verdict.answer}: {verdict.sentence} | {verdict.best_layers} "
        f"| {found.seconds:.1f} | {estimate:.0f} | {min(first.values()):.2f} s "
        f"| {first['lightgcn']:.1f} s |"
    )


def _noise_row() -> str:
    verdicts = (verdict_of(compare(noise_graph(seed))) for seed in range(20))
    answers = Counter(verdict.answer for verdict in verdicts if verdict)
    return f"| 20 noise graphs | {', '.join(f'{n} {answer}' for answer, n in answers.items())} |"


if __name__ == "__main__":
    main()
