"""What a graph is like: its degrees, its components, its long tail, and what a split leaves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from explorer.errors import InputError
from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.split import SplitKind, hold_out, split_graph, why_not_split

HEAD_SHARE = 0.2
SPLIT_NAMES = {
    "time": "each user's newest edges",
    "random": "random edges of each user",
    "date": "everything after one date",
    "published": "its own test set",
}
_MOST_LEVELS = 21


@dataclass(frozen=True)
class SplitSummary:
    kind: str  # a key of SPLIT_NAMES
    train: int
    validation: int
    test: int
    test_users: int
    cold_users: int  # tested, but without a training edge
    cold_items: int
    description: str
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        cold = f"{self.cold_users:,} of {self.test_users:,} test users have no training edge."
        return " ".join([self.description, *self.notes, cold if self.cold_users else ""]).strip()


@dataclass(frozen=True)
class LowRatings:
    edges: int
    share: float
    below: float  # the middle of the scale

    def __str__(self) -> str:
        return (
            f"{self.edges:,} edges ({self.share:.0%}) are low ratings, under {self.below:g}. They "
            "count as likes, unless you set a minimum rating or weigh edges by rating."
        )


@dataclass(frozen=True)
class Portrait:
    density: float
    median_user_degree: float
    median_item_degree: float
    components: int  # links join them, and a node with neither edges nor links is one too
    largest_component_share: float  # of the nodes
    head_share: float  # of the edges, held by the most popular HEAD_SHARE of the items
    low_ratings: LowRatings | None
    split: SplitSummary | None
    why_no_split: str | None


@per_graph
def portray(
    graph: Graph, split: SplitKind = "auto", seed: int = 0, test: Graph | None = None
) -> Portrait:
    if graph.n_edges == 0:
        raise InputError("This graph has no edges.")
    sizes = component_sizes(graph)
    summary = _summarise_split(graph, split, seed, test)
    return Portrait(
        density=graph.n_edges / (graph.n_users * graph.n_items),
        median_user_degree=float(np.median(graph.user_degrees)),
        median_item_degree=float(np.median(graph.item_degrees)),
        components=len(sizes),
        largest_component_share=float(sizes.max() / sizes.sum()),
        head_share=float(long_tail(graph, np.array([HEAD_SHARE]))[0]),
        low_ratings=low_ratings(graph),
        split=summary,
        why_no_split=None if summary else why_not_split(graph),
    )


def component_sizes(graph: Graph) -> Indices:
    """The number of users and items in each part that edges, friendships and tags hold together."""
    from scipy.sparse.csgraph import connected_components

    first_item, first_tag = graph.n_users, graph.n_users + graph.n_items
    friends, tagged = graph.links.friends.T, graph.links.tagged.T
    one = np.concatenate([graph.users, friends[0], tagged[0] + first_item])
    other = np.concatenate([graph.items + first_item, friends[1], tagged[1] + first_tag])
    nodes = first_tag + graph.links.n_tags
    joined = sparse.csr_array((np.ones(len(one), bool), (one, other)), shape=(nodes, nodes))
    labels = connected_components(joined, directed=False)[1]
    return np.unique(labels[:first_tag], return_counts=True)[1]


def low_ratings(graph: Graph) -> LowRatings | None:
    """The edges in the lower half of the scale, which starts at 1 unless a rating is lower."""
    if graph.ratings is None or np.isnan(graph.ratings).all():
        return None
    middle = (min(1.0, float(np.nanmin(graph.ratings))) + float(np.nanmax(graph.ratings))) / 2
    low = int(np.count_nonzero(graph.ratings < middle))
    return LowRatings(low, low / graph.n_edges, middle) if low else None


def long_tail(graph: Graph, item_shares: NDArray[np.floating]) -> NDArray[np.floating]:
    """The share of all edges that each given share of the items holds, most popular first."""
    held = np.concatenate([[0], np.sort(graph.item_degrees)[::-1].cumsum()]) / graph.n_edges
    return np.interp(item_shares, np.linspace(0, 1, len(held)), held)


def most_popular(graph: Graph, count: int = 5) -> pd.DataFrame:
    """The items with the most edges, with whatever labels they have."""
    top = np.argsort(-graph.item_degrees, kind="stable")[:count]
    table = pd.DataFrame({"item": graph.item_ids[top], "edges": graph.item_degrees[top]})
    if not graph.titles.equals(graph.item_ids):
        table.insert(1, "title", graph.titles[top])
    return table if graph.categories is None else table.assign(category=graph.categories[top])


def degree_histogram(degrees: Indices) -> dict[str, int]:
    """The number of nodes by degree. Ranges double in width, unless all degrees are small."""
    most = int(degrees.max())
    starts = (
        np.arange(most + 2) if most <= 10 else np.append(0, 2 ** np.arange(most.bit_length() + 1))
    )
    counts = np.histogram(degrees, starts)[0]
    return {
        f"{low:,}" if high == low + 1 else f"{low:,}–{high - 1:,}": int(count)
        for low, high, count in zip(starts, starts[1:], counts, strict=False)
        if high > degrees.min()
    }


def rating_histogram(ratings: NDArray[np.floating]) -> dict[float, int]:
    """The number of rows at each rating or, if there are many, from each one to the next."""
    levels, counts = np.unique(ratings[np.isfinite(ratings)], return_counts=True)
    if len(levels) > _MOST_LEVELS:
        starts = levels[np.linspace(0, len(levels), _MOST_LEVELS, endpoint=False).astype(int)]
        levels, counts = starts, np.add.reduceat(counts, np.searchsorted(levels, starts))
    return dict(zip(levels.tolist(), counts.tolist(), strict=True))


def _summarise_split(
    graph: Graph, kind: SplitKind, seed: int, test: Graph | None
) -> SplitSummary | None:
    if test is not None:
        name, held = "published", hold_out(graph, test)
        sizes = graph.n_edges, 0, test.n_edges
        text = f"Held out: {SPLIT_NAMES[name]}, of {test.n_edges:,} edges."
        return SplitSummary(name, *sizes, len(held.users), held.cold_users, held.cold_items, text)
    if (split := split_graph(graph, kind, seed)) is None:
        return None
    held, (train, validation, tested) = (
        split.test,
        np.bincount(split.parts, minlength=3)[:3].tolist(),
    )
    counts = len(held.users), held.cold_users, held.cold_items
    return SplitSummary(split.kind, train, validation, tested, *counts, str(split), split.notes)
