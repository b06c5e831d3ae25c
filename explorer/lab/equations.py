"""LightGCN's equations, each beside the code in `plain.py` that computes it."""

import inspect
import textwrap
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from explorer.explanation.layers import Probe, average_weights, lightgcn_from, random_start
from explorer.graph.graph import Graph
from explorer.lab import plain


class Equation(NamedTuple):
    title: str
    latex: str
    function: Callable

    @property
    def code(self) -> str:
        body = inspect.getsource(self.function).partition("\n")[2]
        return textwrap.dedent(body).replace("return ", "").strip()


EQUATIONS = (
    Equation(
        "The graph", r"A = \begin{pmatrix} 0 & R \\ R^\top & 0 \end{pmatrix}", plain.adjacency
    ),
    Equation("Edge weights", r"\tilde A_{ab} = A_{ab} \big/ \sqrt{d_a\, d_b}", plain.normalised),
    Equation("The layers", r"E^{(k)} = \tilde A E^{(k-1)} = \tilde A^k E^{(0)}", plain.layers),
    Equation("Their average", r"E = \tfrac{1}{K+1} \sum_{k=0}^{K} E^{(k)}", plain.embeddings),
    Equation("A score", r"\hat y_{ui} = e_u \cdot e_i", plain.score),
    Equation("The BPR loss", r"-\ln \sigma(\hat y_{ui} - \hat y_{uj})", plain.bpr),
    Equation(
        "The penalty",
        r"\tfrac{\lambda}{2} \big(\|e_u^{(0)}\|^2 + \|e_i^{(0)}\|^2 + \|e_j^{(0)}\|^2\big)",
        plain.penalty,
    ),
)


def gap_to_tuned(graph: Graph, layers: int, seed: int) -> float:
    """The largest difference between the plain embeddings and the app's, from random vectors."""
    start = random_start(graph, seed)
    tuned = Probe(lightgcn_from(graph, start, average_weights(layers))).vectors
    weights = plain.normalised(plain.adjacency(torch.tensor(graph.matrix.toarray())))
    own = plain.embeddings(plain.layers(weights, torch.tensor(start).float(), layers))
    return float(np.abs(own.numpy() - tuned).max())
