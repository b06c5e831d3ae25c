"""The blend against its parts and the baselines, on four data sets, and what choosing λ costs.

    python -m benchmarks.blend [retail tweets movies lastfm] [MODEL ...]

Each model chooses on a validation cut of the training edges, and scores the test edges once.
It needs $EXPLORER_TEST_DATA.
"""

import sys
import time
from collections.abc import Iterator
from typing import Any

from benchmarks.splits import SPLITS, fixed_split
from benchmarks.timing import print_table
from explorer.graph.graph import Graph
from explorer.graph.split import split_graph
from explorer.recommenders.registry import applies
from explorer.runs.make import train
from explorer.training.loop import fit
from explorer.training.recipes import settings_for
from explorer.training.tuning import Search, tuned_setting

ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "Popularity": ("popularity", {}),
    "Trending, tuned": ("trending", {}),
    "EASE, tuned": ("ease", {}),
    "LightGCN, λ by formula": ("lightgcn", {"choose": ()}),
    "LightGCN": ("lightgcn", {}),
    "Filter": ("filter", {}),
    "Blend": ("blend", {}),
}


def tuned(graph: Graph, model: str) -> dict[str, float]:
    """The best value of the model's setting, as a comparison would search for it."""
    cut = split_graph(graph, with_test=False)
    assert cut
    start = settings_for(cut.train, model)
    search = Search(start, tuned_setting(start))
    while settings := search.propose():
        search.record(fit(cut.train, settings, validation=cut.validation).checks[-1].recall)
    return {str(search.setting): max(search.tried, key=lambda trial: trial[1])[0]}


def cells(title: str, names: list[str]) -> Iterator[str]:
    model, chosen = ROWS[title]
    for graph, test in map(fixed_split, names):
        if not applies(model, graph):
            yield ""
            continue
        began = time.perf_counter()
        best = tuned(graph, model) if title.endswith("tuned") else {}
        scores = train(graph, model, test=test, **chosen, **best).record.test
        assert scores
        yield f"{scores['recall@20']:.4f} ({time.perf_counter() - began:.1f} s)"


def main() -> None:
    names = [name for name in SPLITS if name in sys.argv] or list(SPLITS)
    titles = [title for title, (model, _) in ROWS.items() if model in sys.argv] or list(ROWS)
    print_table(["Test Recall@20", *names], ([title, *cells(title, names)] for title in titles))


if __name__ == "__main__":
    main()
