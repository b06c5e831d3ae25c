"""Regions are the peaks of a map's density whose items really are each other's neighbours."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.maps.naming import name_regions
from explorer.maps.nodes import drawn
from explorer.maps.projection import Points

NO_REGION = 255
COLOURS = 16
BROAD, FINE = 0.05, 0.016  # how far density is smoothed, as a share of the map's radius

_REACH = 1.25
_FEWEST_ITEMS = 6
_NEIGHBOURS_CHECKED = 10  # neighbours
_LEAST_COHESION = 0.33


class Region(NamedTuple):
    name: str
    x: float
    y: float
    height: float  # the standard deviation of its y
    weight: int  # its items, each counted by the root of its degree
    colour: int


@dataclass(frozen=True, eq=False)
class Regions:
    regions: list[Region]  # the weightiest first
    of: np.ndarray  # for each row of the map, as bytes; NO_REGION where it lies in none


def find_regions(
    graph: Graph,
    points: Points,
    neighbours: Indices,
    smoothing: float = BROAD,
    before: Regions | None = None,
) -> Regions:
    """`neighbours` has a row for each laid-out item. Regions keep the colours they had `before`."""
    if drawn(graph).small:  # Its nodes are named one by one.
        return Regions([], np.full(len(points), NO_REGION, np.uint8))
    core, count = drawn(graph).core, len(neighbours)
    peaks = _peaks(points, core, smoothing * (3000 / count) ** 0.08)
    of_item, sizes = peaks[core], np.bincount(peaks[core], minlength=peaks.max() + 1)
    inside = (of_item[neighbours[:, :_NEIGHBOURS_CHECKED]] == of_item[:, None]).mean(1)
    chance = sizes / count
    # Noise has peaks too, but its items' neighbours lie anywhere.
    cohesion = np.bincount(of_item, inside, len(sizes)) / sizes.clip(1) - chance
    real = np.flatnonzero((sizes >= _FEWEST_ITEMS) & (cohesion > _LEAST_COHESION * (1 - chance)))
    weights = np.bincount(of_item, np.sqrt(drawn(graph).degrees[core] + 1)).astype(int)
    real = real[np.argsort(-weights[real], kind="stable")][:NO_REGION]
    numbers = np.full(len(sizes), NO_REGION, np.uint8)
    numbers[real] = np.arange(len(real))
    of = numbers[peaks]
    x, y = (np.bincount(of_item, axis)[real] / sizes[real] for axis in points[core].T)
    squares = np.bincount(of_item, points[core, 1] ** 2)[real] / sizes[real]
    places = np.round([x, y, np.sqrt((squares - y**2).clip(0))], 4).tolist()
    names = name_regions(graph, of[core], len(real))
    colours = _colours(of, x + 1j * y, before)
    found = zip(names, *places, weights[real].tolist(), colours, strict=True)
    return Regions([Region(*each) for each in found], of)


def _peaks(points: Points, core: Indices, smoothing: float) -> Indices:
    """For each point, the number of the peak of the `core`'s density that it climbs to."""
    from scipy.ndimage import gaussian_filter  # slow to import, and a small graph never needs it

    side = int(4 * _REACH / smoothing)
    x, y = ((points.T + _REACH) * (side / 2 / _REACH)).astype(int).clip(0, side - 1)
    cells = x * side + y
    counts = np.bincount(cells[core], minlength=side * side).reshape(side, side)
    density = gaussian_filter(counts.astype(np.float32), 2, mode="constant")
    around = sliding_window_view(np.pad(density, 1, constant_values=-1), (3, 3))
    step = np.where(density > 0, around.reshape(side, side, 9).argmax(2), 4).ravel()
    uphill = np.arange(side * side) + (step // 3 - 1) * side + step % 3 - 1
    for _ in range(side.bit_length()):
        uphill = uphill[uphill]
    return (np.cumsum(np.bincount(uphill[cells]) > 0) - 1)[uphill[cells]]


def _colours(of: np.ndarray, centres: np.ndarray, before: Regions | None) -> list[int]:
    """A region inherits a colour from `before`, or else takes the one that is farthest from it."""
    count = len(centres)
    colours = np.full(count, -1)
    if before and before.regions:
        shared = np.bincount(of.astype(int) * 256 + before.of, minlength=256 * 256)
        shared = shared.reshape(256, 256)[:count, : len(before.regions)]
        for region in range(count):
            if shared[region].any():
                heir_to = shared[region].argmax()
                colours[region] = before.regions[heir_to].colour
                shared[:, heir_to] = 0
    for region in np.flatnonzero(colours < 0).tolist():
        distances = np.abs(centres - centres[region])
        nearest = np.where(colours == np.arange(COLOURS)[:, None], distances, np.inf).min(1)
        colours[region] = nearest.argmax()
    return colours.tolist()
