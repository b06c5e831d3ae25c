"""Makes maps: live frames while a model trains, and a settled map once its vectors are final."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from scipy.linalg import orthogonal_procrustes

from explorer.graph.graph import Graph
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Embeddings
from explorer.maps.layout import SEARCHING, Layout
from explorer.maps.neighbours import Vectors, nearest
from explorer.maps.nodes import Drawn, drawn
from explorer.maps.projection import Plane, Points, principal_plane
from explorer.maps.regions import FINE, Regions, find_regions

NEAREST = 5
_GUIDED = 0.8  # the share of settling for which a map keeps the shape of the one it began from
_ENOUGH_ROWS = 8000  # to find the principal plane, and the spread


@dataclass(frozen=True, eq=False)
class Map:
    """Places for a graph's drawn nodes, users first, within about 1 of the centre."""

    graph: Graph
    points: Points = field(repr=False)  # by t-SNE
    pca: Points = field(repr=False)
    plane: Plane = field(repr=False)  # which gives `pca`
    spread: float  # how far the items' directions lie from their mean: 0 once all are alike
    regions: Regions = field(repr=False)
    # Only a settled map has these two.
    places: Regions | None = field(default=None, repr=False)  # smaller regions
    collapsed: Points | None = field(default=None, repr=False)  # alike vectors drawn as one

    @property
    def rows(self) -> Drawn:
        return drawn(self.graph)

    @property
    def settled(self) -> bool:
        return self.places is not None

    def place_of(self, vector: Vectors, items: Vectors, layout: str = "neighbours") -> Points:
        """Where a user with this vector would be. `items` has the vectors that were mapped.

        It is a mean of all places, in which the nearest count most, so any change moves it.
        """
        if layout == "pca":
            return self.plane.project(torch.tensor(vector, dtype=torch.float32)).numpy()
        best, cosines = nearest(items[self.rows.core_items], vector, len(self.rows.core))
        weights = np.exp(2 * (cosines - cosines[0]) / (cosines.std() + 1e-9))
        return np.average(self.points[self.rows.core[best]], 0, weights)


class Mapper:
    """Makes maps of one graph, each from the one before. `start` may be of another graph."""

    def __init__(self, graph: Graph, device: torch.device, start: Map | None = None) -> None:
        self.graph = graph
        carried = _carried_over(start, graph) if start else None
        self._pca: Points | None = carried[1] if carried else None
        start = start if start and _same_nodes(start.graph, graph) else None
        self._regions = start.regions if start else None
        self._guide = start.points if start and start.settled else None
        self._layout = Layout(graph, device, carried[0] if carried else None)

    def follow(self, vectors: Embeddings, progress: float, beside: Map | None = None) -> Map:
        """The next frame of a training that is `progress` done, from 0 to 1.

        If another map is shown `beside` it, the frame is aligned with that, and takes its colours.
        """
        if beside:
            self._layout.lean_towards(beside.points)
            self._pca, self._regions = beside.pca, beside.regions
        self._layout.follow(vectors, progress)
        return self.look(vectors)

    def settling(self, vectors: Embeddings) -> Iterator[float]:
        for share in self._layout.settling(vectors):
            if self._guide is not None and SEARCHING < share < _GUIDED:
                self._layout.lean_towards(self._guide)
            yield share

    def settle(self, vectors: Embeddings) -> Map:
        for _ in self.settling(vectors):
            pass
        return self.look(vectors, settled=True)

    @torch.no_grad()
    def look(self, vectors: Embeddings, settled: bool = False) -> Map:
        graph, rows, layout = self.graph, drawn(self.graph), self._layout
        assert layout.neighbours is not None
        points, neighbours = layout.places().cpu().numpy(), layout.neighbours.cpu().numpy()
        radius = _radius(points)
        points = points / radius
        table = torch.cat(tuple(vectors)).float()
        plane = principal_plane(_some(table))
        pca = plane.project(table).cpu().numpy()[rows.nodes]
        # The plane's axes are arbitrary, so it is turned or mirrored to match what was shown.
        shown = points if self._pca is None else self._pca.astype(np.float32)
        turn = orthogonal_procrustes(pca, shown, check_finite=False)[0] / _radius(pca)
        pca = self._pca = pca @ turn
        centre, axes, variance = (part.cpu() for part in plane)
        plane = Plane(centre, axes @ torch.from_numpy(turn).float(), variance)
        unit = unit_rows(_some(table[rows.nodes[rows.core]]))
        spread = float((unit - unit.mean(0)).square().sum(1).mean().sqrt())
        regions = self._regions = find_regions(graph, points, neighbours, before=self._regions)
        figures = plane, spread, regions
        if not settled:  # A replay holds many frames, so they are kept in half precision.
            return Map(graph, points.astype(np.float16), pca.astype(np.float16), *figures)
        return Map(
            *(graph, points, pca, *figures),
            places=find_regions(graph, points, neighbours, FINE),
            collapsed=layout.collapsed_places(vectors).cpu().numpy() / radius,
        )


def _some(table: torch.Tensor) -> torch.Tensor:
    return table[:: -(-len(table) // _ENOUGH_ROWS)]


def _radius(points: Points) -> float:
    """The distance within which nearly all points lie, so that outliers do not shrink the map."""
    distances = np.hypot(*points.T)
    return float(max(np.quantile(distances, 0.999), distances.max() / 3, 1e-12))


def _same_nodes(one: Graph, other: Graph) -> bool:
    same_ids = one.user_ids.equals(other.user_ids) and one.item_ids.equals(other.item_ids)
    return same_ids and np.array_equal(drawn(one).nodes, drawn(other).nodes)


def _carried_over(start: Map, graph: Graph) -> tuple[Points, Points] | None:
    """Where this graph's nodes were on an earlier map, by id. New ones start at its centre."""
    old, rows = start.graph, drawn(graph)
    users = old.user_ids.get_indexer(graph.user_ids[rows.users])
    items = old.item_ids.get_indexer(graph.item_ids[rows.items])
    nodes = np.r_[users, np.where(items < 0, -1, items + old.n_users)]
    was = np.where(nodes < 0, -1, start.rows.row_of[nodes])
    if np.mean(was[len(users) :] >= 0) < 0.5:
        return None
    kept = (was >= 0)[:, None].astype(np.float32)
    return start.points[was] * kept, start.pca[was] * kept
