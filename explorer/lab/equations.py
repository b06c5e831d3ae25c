"""LightGCN's equations, each beside the code in `plain.py` that computes it."""

import inspect
import textwrap
from collections.abc import Iterator

import numpy as np
import torch

from explorer.explanation.layers import Probe, average_weights, lightgcn_from, random_start
from explorer.graph.graph import Graph
from explorer.lab import plain


def equations() -> Iterator[tuple[str, str, str]]:
    """The title, the formula and the code of each function whose docstring is a formula."""
    for function in filter(inspect.isfunction, vars(plain).values()):
        title, _, formula = (function.__doc__ or "").partition(": ")
        if formula:
            body = inspect.getsource(function).split("\n", 2)[2]
            yield title, formula, textwrap.dedent(body).replace("return ", "").strip()


def gap_to_tuned(graph: Graph, layers: int, seed: int) -> float:
    """The largest difference between the plain embeddings and the app's, from random vectors."""
    start = random_start(graph, seed)
    tuned = Probe(lightgcn_from(graph, start, average_weights(layers))).vectors
    weights = plain.normalised(plain.adjacency(torch.tensor(graph.matrix.toarray())))
    own = plain.embeddings(plain.layers(weights, torch.tensor(start).float(), layers))
    return float(np.abs(own.numpy() - tuned).max())
