"""The one way in for data, shared by the page, the commands and Python."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from explorer.errors import InputError
from explorer.graph.examples import EXAMPLES, example
from explorer.graph.graph import Graph
from explorer.graph.options import DataOptions


@dataclass(frozen=True, eq=False)
class Loaded:
    name: str
    graph: Graph
    options: DataOptions
    test: Graph | None = None
    notes: tuple[str, ...] = ()


def load(
    source: Any, items: Any = None, options: DataOptions | None = None, **choices: Any
) -> Loaded:
    options = replace(options or DataOptions(), **choices)
    if source in EXAMPLES:
        return Loaded(source, example(source), options)
    path = Path(source)
    if not path.is_file():
        raise InputError(f'There is no file or example "{source}".')
    if path.suffix == ".txt":
        lines = [line.split() for line in path.read_text().splitlines() if line.strip()]
        return Loaded(path.name, Graph.from_histories({u: rest for u, *rest in lines}), options)
    rows = pd.read_csv(path, dtype="str", keep_default_na=False)
    graph = Graph.from_pairs(rows.iloc[:, 0], rows.iloc[:, 1])
    if items is not None:
        table = pd.read_csv(items, dtype="str", index_col=0).rename(columns={"genre": "category"})
        graph = graph.with_item_table(table)
    return Loaded(path.name, graph, options)


def load_test(source: Any, like: Loaded) -> Graph:
    return load(source, options=like.options).graph
