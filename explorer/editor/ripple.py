"""What an edit of the graph changes before any retraining."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.explanation.layers import Probe, lightgcn_from
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import first_tag
from explorer.recommenders.links import link_defaults

ROUNDING = 1e-6  # of the largest starting value; a smaller move is float32 noise


@dataclass(frozen=True, eq=False)
class Ripple:
    after: Probe  # the edited graph under the earlier starting vectors and layer weights
    moves: NDArray[np.floating]  # how far each node's layer average moved, indexed [K, node]
    kept: NDArray[np.bool_]  # the nodes that were there before

    def moved(self, layers: int) -> Indices:
        """The nodes whose embedding changed at this K, farthest first."""
        nodes = np.flatnonzero(self.moves[layers])
        return nodes[np.argsort(-self.moves[layers, nodes], kind="stable")]

    def unmoved(self, layers: int) -> Indices:
        return np.flatnonzero(self.kept & (self.moves[layers] == 0))


def ripple(before: Probe, edited: Graph) -> Ripple:
    """Carry a linear model's starting vectors over by id. A new node starts from zeros."""
    if before.graph.n_edges < before.known.n_edges:  # held-out edges are no part of the edit
        before = ripple(Probe(before.model), before.known).after
    assert before.linear
    old = before.graph
    # A relation's first link has no weight to carry over.
    opened = link_defaults(type(before.linear), edited)
    edited = edited.linked(
        old.links.friend_weight if len(old.links.friends) else opened.get("friend_weight", 0),
        old.links.tag_weight if old.links.n_tags else opened.get("tag_weight", 0),
    )
    users = old.user_ids.get_indexer(edited.user_ids)
    items = old.item_ids.get_indexer(edited.item_ids)
    kept = np.concatenate([users, items]) >= 0
    sources = np.concatenate([users, items + old.n_users])[kept]
    start = np.zeros((first_tag(edited), before.start.shape[1]), np.float32)
    start[kept] = before.start[sources]
    after = Probe(lightgcn_from(edited, start, before.linear.layer_weights, before.linear))

    changes = np.stack(after.layers)[:, kept] - np.stack(before.layers)[:, sources]
    counts = np.arange(1, len(changes) + 1)[:, None]
    moves = np.zeros((len(changes), first_tag(edited)))
    moves[:, kept] = np.linalg.norm(changes.cumsum(axis=0), axis=2) / counts
    moves[moves <= ROUNDING * np.abs(start).max(initial=0)] = 0
    return Ripple(after, moves, kept)
