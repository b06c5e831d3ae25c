"""The part of a graph that is worth drawing around one node: its strongest paths, by hop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np

from explorer.explanation.hops import Reach, Walk, power_block
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import adjacency

Edge = tuple[int, int, float]
UNTANGLING_SWEEPS = 3
HOPS_COMPARED = 8


@dataclass(frozen=True)
class Neighbourhood:
    columns: list[list[int]]  # the drawn nodes at each distance, in drawing order
    edges: list[Edge]  # each from the nearer node to the farther one
    paths_drawn: list[float]  # per column, the paths that end in it
    paths_in_all: list[float]

    @property
    def nodes(self) -> list[int]:
        return [node for column in self.columns for node in column]


def neighbourhood(reach: Reach, wanted: Sequence[int], per_column: int) -> Neighbourhood:
    """Keep at most `per_column` nodes at each hop, favouring the paths to `wanted`, in order."""
    chosen: list[set[int]] = [set() for count in reach.counts if count]
    chosen[0].add(reach.source)
    for path in _paths_by_priority(reach, wanted, per_column):
        steps = list(zip(chosen, path.nodes, strict=False))
        if all(node in column or len(column) < per_column for column, node in steps):
            for column, node in steps:
                column.add(node)
    _fill(reach, chosen, per_column)

    columns = [sorted(column) for column in chosen]
    gaps = [edges_between(reach.graph, near, far) for near, far in pairwise(columns)]
    paths = dict.fromkeys(set.union(*chosen), 0.0) | {reach.source: 1.0}
    edges = [edge for gap in gaps for edge in gap]
    for near, far, _ in edges:
        paths[far] += paths[near]
    return Neighbourhood(
        columns=_untangled(columns, gaps),
        edges=edges,
        paths_drawn=[sum(paths[node] for node in column) for column in columns],
        paths_in_all=[
            float(reach.walks[hop, reach.distances == hop].sum()) for hop in range(len(columns))
        ],
    )


def edges_between(graph: Graph, starts: Sequence[int], ends: Sequence[int]) -> list[Edge]:
    """Every edge from one of `starts` to one of `ends`, with its weight."""
    block = adjacency(graph)[np.array(starts, int)][:, np.array(ends, int)].tocoo()
    entries = zip(block.row, block.col, block.data.tolist(), strict=True)
    return [(starts[row], ends[column], weight) for row, column, weight in entries]


def _paths_by_priority(reach: Reach, wanted: Sequence[int], per_column: int) -> Iterator[Walk]:
    if reach.counts.max() <= per_column:
        return  # all of it fits
    for rank, target in enumerate(wanted):
        yield from reach.strongest_paths(target, per_column // 2 if rank == 0 else 1)
    farthest = np.flatnonzero(reach.counts)[-1]
    for target in reach.first_reached(farthest)[: per_column // 2]:
        yield from reach.strongest_paths(target, 1)


def _fill(reach: Reach, chosen: list[set[int]], per_column: int) -> None:
    """Give each column's spare room to the heaviest nodes that join on to the column before."""
    for hop, (near, column) in enumerate(pairwise(chosen), start=1):
        joined = np.unique(adjacency(reach.graph)[np.array(sorted(near), int)].indices)
        joined = joined[(reach.distances[joined] == hop) & ~np.isin(joined, list(column))]
        heaviest = joined[np.argsort(-reach.weights[hop, joined], kind="stable")]
        column.update(heaviest[: per_column - len(column)].tolist())


def _untangled(columns: list[list[int]], gaps: list[list[Edge]]) -> list[list[int]]:
    """Move each node towards the mean height of its neighbours, so that few edges cross."""
    neighbours: dict[int, list[int]] = {node: [] for column in columns for node in column}
    for near, far, _ in (edge for gap in gaps[1:] for edge in gap):
        neighbours[near].append(far)
        neighbours[far].append(near)
    height = {node: height for column in columns for node, height in _heights(column).items()}

    def pull(node: int) -> float:
        return fmean(height[other] for other in neighbours[node] or [node])

    for column in (columns[2:] + columns[:0:-1]) * UNTANGLING_SWEEPS:
        column.sort(key=pull)
        height.update(_heights(column))
    return columns


def _heights(column: list[int]) -> dict[int, float]:
    return {node: (row + 0.5) / len(column) for row, node in enumerate(column)}


def clustered(graph: Graph, nodes: Indices) -> Indices:
    """Order nodes so that those with similar neighbourhoods stand side by side."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    reach = power_block(graph, nodes, HOPS_COMPARED).sum(0).round(9)
    return nodes[leaves_list(linkage(reach, "average", metric="cosine"))]
