"""One node's layers and their weighted sum, as the data of `web/diagram/arithmetic.js`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from explorer.explanation.layers import Probe

MOST_SENDERS = 5


def arithmetic(probe: Probe, node: int, describe: Callable[[int], dict]) -> dict[str, Any]:
    """Layer k+1 is the sum of each sender's layer k times its weight, plus `rest`."""
    model, vectors = probe.linear, probe.vectors
    assert model and vectors is not None
    layers, (senders, weights) = probe.layers_at([node])[:, 0], probe.senders(node)
    sent = probe.layers_at(senders)[:-1]
    shown, others = np.split(np.argsort(-weights, kind="stable"), [MOST_SENDERS])
    final = vectors[node] if node < len(vectors) else model.layer_weights @ layers

    friends = []
    if node < probe.graph.n_users and probe.by_friends(node):
        row = model.from_friends[[node]]
        first, rest = np.split(np.argsort(-row.data, kind="stable"), [MOST_SENDERS])
        for friend, weight in zip(
            row.indices[first].tolist(), row.data[first].tolist(), strict=True
        ):
            friends.append(
                describe(friend) | {"weight": weight, "vector": vectors[friend].tolist()}
            )
        if len(rest):
            vector = (row.data[rest] @ vectors[row.indices[rest]]).tolist()
            friends.append(
                {"kind": "user", "name": f"{len(rest)} more", "weight": 1, "vector": vector}
            )
    return {
        "view": "arithmetic",
        "node": describe(node),
        "vectors": layers.tolist(),
        "senders": [
            describe(senders[at]) | {"weight": float(weights[at]), "vectors": sent[:, at].tolist()}
            for at in shown
        ],
        "others": len(others),
        "rest": (weights[others] @ sent[:, others]).tolist(),
        "alphas": model.layer_weights,
        "final": final.tolist(),
        "friends": friends,
        "largest": float(np.abs([*layers, final]).max()) or 1,
        "usualWeights": model.settings.degree_exponent == 0.5,
    }
