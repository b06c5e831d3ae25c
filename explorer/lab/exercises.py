"""Questions on propagation, for any small graph. Nodes are numbered users first, then items."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from explorer.explanation.hops import UNREACHED, reach
from explorer.explanation.layers import Vectors
from explorer.graph.graph import Graph
from explorer.graph.nodes import adjacency, degree, node_count, node_name
from explorer.lab.marking import NEVER, Numbers, Question, written

_EASY_VECTORS = np.array([v for v in product((-1, -0.5, 0, 0.5, 1), repeat=2) if any(v)])


def easy_start(graph: Graph, seed: int, apart: Sequence[int] = ()) -> Vectors:
    """Draw starting vectors that are easy to work with by hand.

    They repeat on a graph with many nodes, but the nodes in `apart` get different ones.
    """
    shuffled = np.random.default_rng(seed).permutation(_EASY_VECTORS)
    start = np.resize(shuffled, (node_count(graph), 2))
    if len(start) > len(shuffled):
        start[list(apart)] = start[: len(apart)]
    return start


def users_with_a_triple(graph: Graph) -> list[int]:
    """Return the users who have one item and lack another."""
    return [user for user in range(graph.n_users) if 0 < degree(graph, user) < graph.n_items]


def neighbours(graph: Graph, *nodes: int) -> list[int]:
    return np.unique(adjacency(graph)[list(nodes)].indices).tolist()


def weight_question(graph: Graph, node: int, other: int) -> Question:
    a, b = degree(graph, node), degree(graph, other)
    name, other_name = node_name(graph, node), node_name(graph, other)
    weight = float(adjacency(graph)[node, other])
    slips = {
        "That averages over this node's edges. The degrees of both ends count.": 1 / a,
        "That averages over the neighbour's edges. The degrees of both ends count.": 1 / b,
        "The square root is missing.": 1 / (a * b),
        "That uses only this node's degree. Both ends count.": a**-0.5,
        "That uses only the neighbour's degree. Both ends count.": b**-0.5,
        "Multiply the two degrees; do not add them.": (a + b) ** -0.5,
        "Each degree is one too high: LightGCN adds no self-loops.": ((a + 1) * (b + 1)) ** -0.5,
        "That is the divisor. The weight is 1 over it.": 1 / weight,
    }
    return Question(
        f"{name} – {other_name}",
        [weight],
        {message: [value] for message, value in slips.items()},
        f"{other_name}: the degrees are {a} and {b}, so 1/√({a} × {b}) = {written(weight)}",
        one_step=True,
    )


def layer_question(graph: Graph, node: int, start: Vectors) -> Question:
    senders = neighbours(graph, node)
    own, theirs = len(senders), np.array([degree(graph, sender) for sender in senders])
    sent, answer = start[senders], (adjacency(graph) @ start)[node]
    with_loops = ((own + 1) * (theirs + 1)) ** -0.5 @ sent + start[node] / (own + 1)
    slips = {
        "That is the plain average. Weight each neighbour by both degrees instead.": sent.mean(0),
        "That is the plain sum. Multiply each vector by its edge's weight first.": sent.sum(0),
        "The weights already normalise: do not divide by the neighbours again.": answer / own,
        "The square root is missing from the weights.": 1 / (own * theirs) @ sent,
        "The weights use only this node's degree. Both ends count.": sent.sum(0) / own**0.5,
        "The weights use only the neighbours' degrees. Both ends count.": theirs**-0.5 @ sent,
        "That is the final embedding at K=1, the mean of layers 0 and 1. Give layer 1 alone.": (
            (start[node] + answer) / 2
        ),
        "A node's own vector is no part of its next layer.": start[node] + answer,
        "That is a GCN with self-loops. LightGCN has none.": with_loops,
    }
    terms = (f"1/√({own} × {d}) × {written(v)}" for d, v in zip(theirs, sent, strict=True))
    return Question(
        f"Layer 1 of {node_name(graph, node)}",
        answer.tolist(),
        {message: value.tolist() for message, value in slips.items()},
        f"{' + '.join(terms)} = {written(answer)}",
    )


def shortest_path(graph: Graph, source: int, target: int) -> tuple[int, ...]:
    """Return the path's nodes, or none if no path joins the two."""
    walks = reach(graph, source, node_count(graph))
    return () if walks.distances[target] == UNREACHED else walks.strongest_paths(target, 1)[0].nodes


def reach_question(graph: Graph, source: int, target: int) -> Question:
    """Ask at which K the starting vector of `source` first enters the embedding of `target`."""
    label, path = "The first K", shortest_path(graph, source, target)
    if not path:
        return Question(label, [NEVER], {}, "No path joins them, so the answer is: never.", True)
    hops = len(path) - 1
    slips: dict[str, Numbers] = {
        "That counts the nodes on the path. Count its edges: one for each layer.": [hops + 1],
        "A layer crosses one edge, not two. Only a score, which joins two embeddings, looks "
        "further.": [(hops + 1) // 2],
        "One short: the last edge takes a layer too.": [hops - 1],
        "It has arrived by then, but there is a shorter path.": [hops + 2],
        "A path does join them. Follow the edges.": [NEVER],
    }
    names = " → ".join(node_name(graph, node) for node in path)
    working = f"A shortest path is {names}. Each layer crosses one edge, so K = {hops}."
    return Question(label, [hops], slips, working, whole=True)
