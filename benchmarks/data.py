"""Finding the data sets, and those that have a published split."""

import os
from functools import cache
from pathlib import Path

from explorer.datasets.load import load, load_test
from explorer.graph.graph import Graph


def data_file(name: str) -> Path:
    path = Path(os.environ.get("EXPLORER_TEST_DATA", ""), name)
    if not path.is_file():
        raise FileNotFoundError(f"$EXPLORER_TEST_DATA has no {name}")
    return path


@cache
def train_and_test(name: str) -> tuple[Graph, Graph | None]:
    """From $EXPLORER_TEST_DATA where that is set, and otherwise from the catalogue."""
    if folder := os.environ.get("EXPLORER_TEST_DATA"):
        loaded = load(Path(folder, name, "train.txt"))
        return loaded.graph, load_test(Path(folder, name, "test.txt"), loaded)
    loaded = load(name)
    return loaded.graph, loaded.test
