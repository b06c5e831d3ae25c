"""Every model with its defaults on books and on the recipes example, and PinSage's new items.

    python -m benchmarks.defaults [MODEL ...]

Books need $EXPLORER_TEST_DATA.
"""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import print_table
from explorer.datasets.examples import example
from explorer.datasets.load import load
from explorer.graph.graph import Graph
from explorer.recommenders.registry import MODELS, card
from explorer.runs.make import train
from explorer.runs.new_items import neighbours_of_new_items

HELD_OUT_SHARE = 0.1


def measured(model: str, graph: Graph, test: Graph | None = None) -> list[str]:
    began = time.process_time()
    scores = train(graph, model, test=test, refit=False).record.test
    assert scores is not None
    return [f"{scores['recall@20']:.4f}", f"{time.process_time() - began:.1f}"]


def new_items(books: Graph) -> Iterator[list[str]]:
    """Books are removed with all their edges, and then placed from their features."""
    assert books.item_table is not None
    table, pairs = books.item_table.set_axis(books.item_ids), books.pairs()
    genres = pd.Series(books.categories, books.item_ids)
    held = np.random.default_rng(0).random(books.n_items) < HELD_OUT_SHARE
    pairs = pairs[~held[books.items]]
    rest = Graph.from_pairs(pairs["user"], pairs["item"]).with_item_table(table)
    run = train(rest, "pinsage", refit=False)
    chance = genres[held].map(genres[~held].value_counts(normalize=True)).fillna(0).mean()
    for given in (list(table), ["title", "author", "year"]):
        near = neighbours_of_new_items(run, table.loc[held, given])
        same = genres[near["new_item"]].to_numpy() == genres[near["item"]].to_numpy()
        yield [", ".join(given), f"{held.sum()}", f"{same.mean():.1%}", f"{chance:.1%}"]


def main() -> None:
    folder = Path(os.environ["EXPLORER_TEST_DATA"], "books")
    books, test = load(folder / "train.csv").graph, load(folder / "test.csv").graph
    models = sys.argv[1:] or [name for name in MODELS if not MODELS[name].why_unsuited(books)]
    print_table(
        ("Model", "Books Recall@20", "CPU s", "Recipes Recall@20", "CPU s"),
        (
            [card(name).title, *measured(name, books, test), *measured(name, example("recipes"))]
            for name in models
        ),
    )
    if "pinsage" in models:
        described = load(folder / "train.csv", folder / "items.csv").graph
        rows = [["PinSage", *measured("pinsage", described, test)]]
        print_table(("With the item table", "Books Recall@20", "CPU s"), rows)
        header = ("Features given", "New books", "Top 10 of their genre", "Chance")
        print_table(header, new_items(described))


if __name__ == "__main__":
    main()
