"""Where a network's nodes are drawn, in pixels. A node that has a place keeps it."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.graph.graph import Graph
from explorer.graph.nodes import adjacency, node_key

Places = dict[str, tuple[float, float]]  # by node key
FRAME = np.array([700.0, 350.0])
ROOM = np.array([84.0, 60.0])  # that a node and its label need
NODES_IN_FRAME = 30
LOOSE_DEGREE = 2.6  # up to this mean degree, a graph has no dense core to open out
SPREADING_ROUNDS = 40


def layout(graph: Graph, nodes: Sequence[int], placed: Mapping[str, tuple[float, float]]) -> Places:
    """Places for `nodes`. If none is among `placed`, the whole picture is laid out afresh."""
    keys = [node_key(graph, node) for node in nodes]
    free = np.array([key not in placed for key in keys], bool)
    if not free.any():
        return {key: placed[key] for key in keys}
    links = adjacency(graph)[np.array(nodes)][:, np.array(nodes)].toarray() > 0
    if free.all():
        points = _afresh(links)
        if np.ptp(points[:, 1]) < ROOM[1]:  # in a straight row, a new edge would hide the others
            points[:, 1] = np.where(np.array(nodes) < graph.n_users, -ROOM[1], ROOM[1])
    else:
        points = np.array([placed.get(key, (0.0, 0.0)) for key in keys], float)
        taken = ~free
        for node in np.flatnonzero(free):
            if (near := links[node] & ~free).any():
                points[node] = points[near].mean(axis=0)
            else:
                points[node] = _open_spot(points[taken], above=nodes[int(node)] < graph.n_users)
            taken[node] = True
    _spread(points, free)
    return {key: (x, y) for key, (x, y) in zip(keys, points.round().tolist(), strict=True)}


def _afresh(links: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Distances on the page follow distances in the graph, with the longest way lying across."""
    import networkx

    network = networkx.from_numpy_array(links)
    lengths = dict(networkx.shortest_path_length(network))
    apart = 1 + max(max(row.values()) for row in lengths.values())  # for separate components
    distances = {a: {b: row.get(b, apart) for b in network} for a, row in lengths.items()}
    points = np.array(list(networkx.kamada_kawai_layout(network, distances).values()), float)
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points).eigenvectors[:, ::-1]
    points *= np.where(points[0] > 0, -1, 1)
    if links.sum() > LOOSE_DEGREE * len(links):
        ranks = points.argsort(axis=0).argsort(axis=0) / (len(points) - 1) - 0.5
        points += 2 * ranks * np.ptp(points, axis=0)
    extent = np.ptp(points, axis=0)
    frame = FRAME * np.clip(np.sqrt(len(points) / NODES_IN_FRAME), min(1, len(points) / 6), None)
    return points / np.maximum(extent, max(0.3 * extent[0], 1e-9)) * frame


def _open_spot(points: NDArray[np.float64], above: bool) -> NDArray[np.float64]:
    """For a node with no edge: users fill the picture from its top left, items from its foot."""
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    half = np.maximum(np.ptp(points, axis=0), 0.7 * FRAME) / 2
    across, down = np.meshgrid(np.linspace(-1, 1, 15), np.linspace(-1, 1, 7) * (1 if above else -1))
    spots = middle + half * np.stack([across.ravel(), down.ravel()], axis=1)
    room = np.linalg.norm((spots[:, None] - points) / ROOM, axis=2).min(axis=1)
    return spots[np.minimum(room, 1.5).argmax()]


def _spread(points: NDArray[np.float64], free: NDArray[np.bool_]) -> None:
    """Push the free nodes away from any that crowd them."""
    points[free] += np.random.default_rng(len(points)).normal(size=(free.sum(), 2)) / 10
    for _ in range(SPREADING_ROUNDS):
        gaps = (points[free, None] - points) / ROOM
        lengths = np.linalg.norm(gaps, axis=2, keepdims=True)
        pushes = gaps / np.maximum(lengths, 1e-9) * np.maximum(0, 1 - lengths)
        points[free] += 0.4 * pushes.sum(axis=1) * ROOM
