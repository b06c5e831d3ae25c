"""The data sets that have a published split."""

import os
from functools import cache
from pathlib import Path

from explorer.datasets.load import load, load_test
from explorer.graph.graph import Graph


@cache
def train_and_test(name: str) -> tuple[Graph, Graph | None]:
    """From $EXPLORER_TEST_DATA where that is set, and otherwise from the catalogue."""
    if folder := os.environ.get("EXPLORER_TEST_DATA"):
        loaded = load(Path(folder, name, "train.txt"))
        return loaded.graph, load_test(Path(folder, name, "test.txt"), loaded)
    loaded = load(name)
    return loaded.graph, loaded.test
