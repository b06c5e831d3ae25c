"""Small maps of one graph's embeddings at several depths, made to be compared."""

from collections.abc import Collection, Sequence

import numpy as np

from explorer.explanation.layers import Vectors
from explorer.graph.graph import Graph
from explorer.maps.projection import Map, Points, embedding_map

MOST_POINTS = 300


def side_by_side(
    graph: Graph, embeddings: Sequence[Vectors], required: Collection[int]
) -> tuple[list[int], list[Points]]:
    """The same nodes on every map, each turned to match the one before and scaled to ±1."""
    users = [node for node in required if node < graph.n_users]
    items = [node - graph.n_users for node in required if node >= graph.n_users]
    maps: list[Map] = []
    for vectors in embeddings:
        halves, previous = np.split(vectors, [graph.n_users]), maps[-1] if maps else None
        maps.append(
            embedding_map(graph, *halves, previous=previous, with_users=users, with_items=items)
        )
    nodes = np.concatenate([maps[0].users, maps[0].items + graph.n_users])
    kept = np.isin(nodes, list(required))
    kept[:: -(-len(nodes) // MOST_POINTS)] = True
    points = [flat.points[kept] for flat in maps]
    return nodes[kept].tolist(), [each / (np.abs(each).max() or 1) for each in points]
