"""The numbers behind each model's own picture. Nodes are numbered as in `graph.nodes`."""

from typing import Any, NamedTuple

import numpy as np
import torch

from explorer.graph.nodes import adjacency, is_user, item_node
from explorer.kernels import devices
from explorer.kernels.norms import unit_rows
from explorer.maps.projection import Points, principal_plane
from explorer.recommenders.builtin.ngcf import NGCF
from explorer.recommenders.builtin.pinsage import PinSage
from explorer.recommenders.builtin.sgl import SGL
from explorer.recommenders.builtin.simgcl import SimGCL

_NOISY_PASSES = 10
_MOST_ON_MAP = 40
_FEW_NOISY_PASSES_FROM_EDGES = 200_000
_MAGNIFICATIONS = np.array([1, 2, 5, 10, 20, 50])
_VISIBLE_SHIFT = 0.15  # of the map's spread


def largest(nodes: Any, values: Any, most: int | None = None) -> dict[int, float]:
    """The nodes whose values are largest in size, with those values. Arrays or tensors will do."""
    pairs = zip(nodes.tolist(), values.tolist(), strict=True)
    return dict(sorted((pair for pair in pairs if pair[1]), key=lambda pair: -abs(pair[1]))[:most])


class Terms(NamedTuple):
    """The lengths of what NGCF sums into one node in one layer, before the activation."""

    own: float
    messages: dict[int, float]
    products: dict[int, float]


@torch.no_grad()
def ngcf_terms(model: NGCF, node: int, layer: int, most: int) -> Terms:
    before, edges = torch.cat(model.layers()[layer - 1]), adjacency(model.graph)[[node]]
    weights = torch.as_tensor(edges.data, dtype=torch.float32, device=model.device)
    sent, own = weights[:, None] * before[edges.indices.tolist()], before[[node]]
    messages = largest(edges.indices, model.transformed(layer - 1, sent).norm(dim=1), most)
    if not model.settings.self_terms:
        return Terms(0.0, messages, {})
    lengths = model.transformed(layer - 1, torch.zeros_like(sent), sent * own).norm(dim=1)
    products = dict(zip(edges.indices.tolist(), lengths.tolist(), strict=True))
    own_length = float(model.transformed(layer - 1, own).norm())
    return Terms(own_length, messages, {sender: products[sender] for sender in messages})


class Corruption(NamedTuple):
    """Two corrupted graphs, as SGL draws them, and how alike they leave one node."""

    dropped: list[np.ndarray]  # for each view, a mask of the dropped edges, indexed [layer, edge]
    with_itself: float  # the cosine between the node's two views
    with_others: float  # the mean cosine between its first view and others' second


@torch.no_grad()
def corruption(model: SGL, node: int, draw: int) -> Corruption:
    generator = devices.seeded_generator(draw, model.device)
    masks = [model.kept_edges(generator) for _ in range(2)]
    side = 0 if is_user(model.graph, node) else 1
    first, second = (
        unit_rows(model.view([model.renormalised(kept) for kept in view])[side]) for view in masks
    )
    row = node - side * model.graph.n_users
    cosines = second @ first[row]
    others = (cosines.sum() - cosines[row]) / max(1, len(cosines) - 1)
    dropped = [~torch.stack(view).cpu().numpy() for view in masks]
    return Corruption(dropped, float(cosines[row]), float(others))


class Noise(NamedTuple):
    nodes: np.ndarray
    points: Points  # on the plane of the first two principal components
    shifts: Points  # noisy passes × nodes × 2, magnified
    magnified: int


def noise_on_map(model: SimGCL, user: int, item: int) -> Noise:
    graph, clean = model.graph, torch.cat(tuple(model.embeddings()))
    nodes, plane = np.arange(len(clean)), principal_plane(clean)
    if len(nodes) > _MOST_ON_MAP:  # in a crowd, nobody could tell whose noise is whose
        popular = np.argsort(-graph.item_degrees, kind="stable")[:_MOST_ON_MAP]
        nodes = np.r_[user, np.union1d(popular, [item]) + graph.n_users]
    points = plane.project(clean[nodes]).cpu().numpy()
    generator = devices.seeded_generator(model.settings.seed, model.device)
    pairs = 1 if graph.n_edges > _FEW_NOISY_PASSES_FROM_EDGES else _NOISY_PASSES // 2
    views = (torch.cat(view)[nodes] for _ in range(pairs) for view in model.views(generator))
    shifts = np.array([plane.project(view).cpu().numpy() - points for view in views])
    room = _VISIBLE_SHIFT * np.linalg.norm(points, axis=1).mean()
    fitting = _MAGNIFICATIONS * np.linalg.norm(shifts, axis=2).mean() <= room
    magnified = int(_MAGNIFICATIONS[fitting].max(initial=1))
    return Noise(nodes, points, shifts * magnified, magnified)


def visits(model: PinSage, item: int, walks: int) -> tuple[dict[int, float], list[list[int]]]:
    """The pooled neighbours' visit counts, and some real walks, each up to its first restart."""
    graph = model.graph
    pooled = largest(model.neighbours[item] + graph.n_users, model.visits[item])
    routes = []
    for moves in model.walks.from_item(item)[: walks if graph.item_degrees[item] else 0].tolist():
        route = [item_node(graph, item)]
        for start, user, end in moves:
            if item_node(graph, start) != route[-1]:
                break
            route += [user, item_node(graph, end)]
        routes.append(route)
    return pooled, routes
