"""A t-SNE layout that follows vectors as they change, on the device that holds them.

Items are tied to their nearest items by cosine; anchors.py then places the users and rare items.
Every call starts from the last one's places, so the map never jumps or flips.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.kernels import devices
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Embeddings
from explorer.maps.anchors import Anchors
from explorer.maps.forces import MOST_EXACT, Mesh, exact_push, make_room, pull
from explorer.maps.neighbours import all_nearest, best_of, distances_to, search_blocks
from explorer.maps.nodes import drawn
from explorer.maps.projection import principal_plane

NEIGHBOURS = 20
STRIDE = 12  # the gradient steps in one live frame, which share one FFT mesh
SEARCHING = 0.4  # the share of the work of settling that goes into finding neighbours

_LIVE_NEIGHBOURS = 10
_SETTLING_SEARCHES = 5
# The key is whether the map is settling, which may take longer than a live frame.
_BLOCK = {False: 256, True: 1024}
_MOST_EXACT_ITEMS = {False: 700, True: 6000}
_RATE, _MOMENTUM = 1.5, 0.9
_REST = 0.23
_LONGEST_STEP = 0.06  # of the map's radius
_GRAVITY = (0.025, 0.095)  # keeps loose islands in view, in a shape that suits a wide screen
# t-SNE's exaggeration of the pull, early and at the end. Its usual 1 would part the islands less.
_GATHERING, _SETTLED = 5.0, 1.6
# Where neighbours share few neighbours, that pull would crush an island and mix up its points. So
# it is eased while the mean Σq of 3,000 points is above this.
_MOST_CROWDING, _LEAST_EASED = 38, 0.45
_DISTINCT = 0.65  # the distance between unit vectors below which they begin to merge
_COLLAPSING_STEPS = 24
_LEANING = 0.3
_STRIDES_TO_GATHER, _STRIDES_TO_SETTLE = 10, 18


class Layout:
    """Places for a graph's drawn nodes. It only reads the vectors, and has its own generator."""

    def __init__(self, graph: Graph, device: torch.device, start: np.ndarray | None = None) -> None:
        """`start` has a place for each row. Without it, the items start as a random disc."""
        rows = self.rows = drawn(graph)
        self.device, self.generator = device, devices.seeded_generator(0, device)
        self.neighbours: Tensor | None = None  # of each item in the core, as positions in it
        self.anchors = Anchors(graph, device)
        self._strides, self._placed = 0, start is not None
        # On a small graph the forces move the users too, so that each has room for its name.
        moved = self._moved_rows = np.arange(len(rows.nodes)) if rows.small else rows.core
        self._moved, self._core, self._anchored, self._nodes = (
            torch.as_tensor(each, device=device)
            for each in (moved, rows.core, rows.anchored, rows.nodes)
        )
        count = len(moved)
        self._radius = max(1.0, math.sqrt(count) / 8)  # near the one at which the forces balance
        self._last_strength = 1.0 if self.rows.small else _SETTLED
        self._strength = _GATHERING if start is None else self._last_strength
        random = np.random.default_rng(0)
        turns = np.exp(2j * np.pi * random.random(count)) * np.sqrt(random.random(count))
        places = np.stack([1.3 * turns.real, turns.imag])
        if start is not None:  # the nudge parts points that coincide
            places = start[moved].T + 1e-3 * places
        scatter = 0.8 / math.sqrt(len(rows.core))  # parts nodes that have the same anchors
        self._offsets = self._tensor(random.normal(size=(2, len(rows.anchored))) * scatter)
        self._gravity = self._tensor(np.array(_GRAVITY)[:, None])
        self._ease = self._tensor(np.ones(()))
        self._crowding: Tensor | None = None
        self._start_from(self._tensor(places))

    @torch.no_grad()
    def follow(self, vectors: Embeddings, progress: float) -> None:
        """Move a frame's worth towards these vectors. `progress` runs from 0 to 1."""
        self._search(self._table(vectors), settling=False)
        if progress:
            self._strength = 4 * (1.15 * self._last_strength / 4) ** progress
            self._stride(self._affinities(), cells=1.0)
            self._placed = True

    def lean_towards(self, places: np.ndarray) -> None:
        """Move part of the way to another map's places, so that the two keep the same shape."""
        other = self._tensor(places[self._moved_rows].T)
        self._points.lerp_(other * (_radius(self._points) / _radius(other)), _LEANING)

    def settling(self, vectors: Embeddings) -> Iterator[float]:
        """Run the layout to its end, and yield the share that is done after each short step."""
        table = self._table(vectors)
        searches = 1 if len(self._core) <= _MOST_EXACT_ITEMS[True] else _SETTLING_SEARCHES
        for search in range(searches):
            self._search(table, settling=True)
            yield SEARCHING * ((search + 1) / searches)
        if not self._placed:
            unit = unit_rows(table[self._moved])
            flat = principal_plane(unit).project(unit).T
            self._start_from(flat + 1e-3 * self._points / self._radius)
            self._placed = True
        gathering = max(0, _STRIDES_TO_GATHER - self._strides // 2)
        first = max(self._strength, self._last_strength + 0.2 * gathering)
        affinities, strides = self._affinities(), gathering + _STRIDES_TO_SETTLE
        for stride in range(strides):
            left = strides - stride
            done = min(1, stride / (0.5 * strides))
            self._strength = first * (self._last_strength / first) ** done
            self._stride(affinities, cells=2.6 if left <= 6 else 1.3, rate=min(1, left / 4))
            if done > 0.9 and self._crowding is not None:
                most = _MOST_CROWDING * max(0.9, (len(affinities[2]) / 3000) ** 0.9)
                change = (most / self._crowding).pow(0.2).clamp(0.8, 1.08)
                self._ease = (self._ease * change).clamp(_LEAST_EASED, 1)
            yield SEARCHING + (1 - SEARCHING) * (stride + 1) / (strides + 1)

    @torch.no_grad()
    def places(self) -> Tensor:
        """A row of x and y for each drawn node."""
        return self._with_anchored(self._points, scatter=1.0)

    @torch.no_grad()
    def collapsed_places(self, vectors: Embeddings) -> Tensor:
        """The places, with neighbours drawn together as far as their vectors are the same.

        The forces depend only on ranks, so they would give a thousand equal vectors a whole island.
        """
        neighbours, weights, _ = self._affinities()
        unit = unit_rows(self._table(vectors)[self._moved])
        distances = distances_to(unit, neighbours.T).T
        pulls = 2 * weights * ((_DISTINCT / (distances + 1e-3)) ** 4 - 1).clamp_(min=0)
        points = self._points
        for _ in range(_COLLAPSING_STEPS):
            pulled = (self._points + (pulls * points[:, neighbours]).sum(1)) / (1 + pulls.sum(0))
            points = (points + pulled) / 2
        return self._with_anchored(points, scatter=(distances.mean() / _DISTINCT).clamp(max=1))

    def _with_anchored(self, points: Tensor, scatter: Tensor | float) -> Tensor:
        if self.rows.small:
            return points.T.clone()
        radius = _radius(self._points).clamp(min=1)
        anchored = self.anchors.places(points, radius) + scatter * radius * self._offsets
        places = points.new_empty(len(self._nodes), 2)
        places[self._core], places[self._anchored] = points.T, anchored.T
        return places

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def _start_from(self, places: Tensor) -> None:
        places = (places - places.mean(1, keepdim=True)).contiguous()
        self._points = places * (self._radius / _radius(places))
        self._velocity = torch.zeros_like(self._points)

    def _table(self, vectors: Embeddings) -> Tensor:
        """A vector for each row."""
        return torch.cat(tuple(vectors)).detach().to(self.device, torch.float32)[self._nodes]

    def _search(self, table: Tensor, settling: bool) -> None:
        items, anchored = table[self._core], table[self._anchored]
        unit, count = unit_rows(items), NEIGHBOURS if settling else _LIVE_NEIGHBOURS
        count = max(1, min(count, len(unit) // (4 if self.rows.small else 2)))
        if len(unit) <= _MOST_EXACT_ITEMS[settling]:
            self.neighbours = all_nearest(unit, count)
        else:
            block = _BLOCK[settling]
            self.neighbours = search_blocks(unit, count, block, self.neighbours, self.generator)
        self.anchors.search(anchored, unit, self.neighbours, settling)
        if self.rows.small:
            self._top_items = best_of(anchored, items, count)

    def _affinities(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each point's neighbours, their affinities by rank, and the point's total affinity."""
        assert self.neighbours is not None
        lists = self.neighbours
        if self.rows.small:
            lists = torch.cat([self._top_items, lists]) + len(self.rows.users)
        neighbours = lists.T.contiguous()
        by_rank = 1 / (torch.arange(len(neighbours), device=self.device) + 2)
        weights = (by_rank / by_rank.sum() / 2)[:, None].expand_as(neighbours)
        totals = weights.sum(0).scatter_add_(0, neighbours.flatten(), weights.flatten())
        return neighbours, weights, totals

    def _stride(
        self, affinities: tuple[Tensor, Tensor, Tensor], cells: float, rate: float = 1
    ) -> None:
        neighbours, weights, totals = affinities
        points, count = self._points, len(totals)
        radius = _radius(points)
        # Under a strong pull, a map without islands would shrink to nothing.
        points, radius = points / radius.clamp(max=1), radius.clamp(min=1)
        side = 32 * int(np.clip(round(cells * math.sqrt(count) / 32), 2, 12))
        push = exact_push if count <= MOST_EXACT else Mesh(points, side)
        gravity = self._gravity * (4 if self.rows.small else 1) / (1 + radius**2)
        strength = self._strength * self._ease
        rates = rate * (0.3 if self.rows.small else _RATE) / strength / totals
        for _ in range(STRIDE):
            force = push(points).addcmul_(pull(points, neighbours, weights, _REST), strength)
            if self.rows.small:
                force += strength * make_room(points, 1.9 * radius / math.sqrt(count))
            velocity = self._velocity.mul_(_MOMENTUM).addcmul_(force - gravity * points, rates)
            velocity /= (torch.hypot(*velocity) / (_LONGEST_STEP * radius)).clamp_(min=1)
            points += velocity
        self._points = points - points.mean(1, keepdim=True)
        self._crowding = push.crowding if isinstance(push, Mesh) else None
        self._strides += 1


def _radius(points: Tensor) -> Tensor:
    return points.square().sum(0).mean().sqrt().clamp(min=1e-9)
