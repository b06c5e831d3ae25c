"""Random graphs drawn from planted tastes, so that the right answer is known."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.limits import MOST_ROWS, require_memory

Floats = NDArray[np.floating]

LEVEL_TOLERANCE = 0.2  # the gap in a level, such as spice, at which liking falls to 61%
_MOST_DENSE_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Planted:
    """A graph and the truth behind it. Rows follow the graph's indices, columns `taste_names`.

    Tastes are shares that sum to 1 for each node, such as cuisines, except for the last `levels`
    columns: those are amounts from 0 to 1, such as spice, which a user wants just right.
    A user meets an item with a chance in proportion to `popularity` × `liking`.
    """

    graph: Graph
    taste_names: tuple[str, ...]
    user_tastes: Floats
    item_tastes: Floats
    popularity: Floats  # how visible each item is, liked or not; sums to 1
    levels: int = 0

    def liking(self, users: Indices | slice = slice(None)) -> Floats:
        """How much each of these users truly likes every item, from 0 to 1: users × items."""
        wanted, offered = self.user_tastes[users], self.item_tastes
        shares = len(self.taste_names) - self.levels
        liking = wanted[:, :shares] @ offered[:, :shares].T
        liking /= wanted[:, :shares].max(axis=1, keepdims=True)
        for level in range(shares, len(self.taste_names)):
            gap = wanted[:, level, None] - offered[:, level]
            liking *= np.exp(-0.5 * (gap / LEVEL_TOLERANCE) ** 2)
        return liking


def generate(
    users: int = 200,
    items: int = 100,
    density: float = 0.05,
    tastes: int = 4,
    skew: float = 0.7,
    seed: int = 0,
) -> Planted:
    """Draw about users × items × density edges, and at least one for each user.

    The item of rank r is visible in proportion to r ** -skew, so a skew of 0 makes all alike.
    An item's category is its main taste. One taste and no skew is pure noise.
    """
    _check(users, items, density, tastes, skew, seed)
    rng = np.random.default_rng(seed)
    names = tuple(f"Taste {taste + 1}" for taste in range(tastes))
    user_tastes = mostly_one_taste(rng.permutation(users) % tastes, tastes, 0.8, rng)
    item_tastes = mostly_one_taste(rng.permutation(items) % tastes, tastes, 0.95, rng)
    table = pd.DataFrame({"category": pd.Index(names)[item_tastes.argmax(axis=1)]})
    none = np.empty(0, np.int32)
    nodes = Graph(_ids("u", users), _ids("i", items), none, none, item_table=table)
    truth = Planted(nodes, names, user_tastes, item_tastes, zipf_shares(items, skew, rng))
    return with_drawn_edges(truth, round(users * items * density), rng)


def mostly_one_taste(main: Indices, tastes: int, share: float, rng: np.random.Generator) -> Floats:
    """Give `share` to each node's main taste, and spread the rest unevenly over all tastes."""
    shares = (1 - share) * rng.dirichlet(np.full(tastes, 0.3), len(main))
    shares[np.arange(len(main)), main] += share
    return shares


def zipf_shares(count: int, skew: float, rng: np.random.Generator) -> Floats:
    weights = (1.0 + rng.permutation(count)) ** -skew
    return weights / weights.sum()


def with_drawn_edges(
    truth: Planted, edges: int, rng: np.random.Generator, fewest_each: int = 1
) -> Planted:
    """Draw the edges of a graph that has only its nodes. Some users are far busier than others."""
    nodes = truth.graph
    activity = rng.lognormal(sigma=0.7, size=nodes.n_users)
    degrees = np.full(nodes.n_users, fewest_each)
    # A user who had every item could be offered nothing, so their excess goes to the others.
    most = max(nodes.n_items - 1, fewest_each)
    while (spare := edges - degrees.sum()) > 0 and (degrees < most).any():
        weights = activity * (degrees < most)
        degrees = np.minimum(degrees + rng.multinomial(spare, weights / weights.sum()), most)
    small = nodes.n_users * nodes.n_items <= _MOST_DENSE_CELLS
    draw = _draw_from_all_cells if small or truth.levels else _draw_taste_by_taste
    return replace(truth, graph=draw(truth, degrees, rng))


def _draw_from_all_cells(truth: Planted, degrees: Indices, rng: np.random.Generator) -> Graph:
    """Sample without replacement: each item waits an exponential time, and the first ones win."""
    rates = truth.liking() * truth.popularity + np.finfo(np.float32).tiny
    arrivals = np.argsort(rng.exponential(size=rates.shape) / rates, axis=1)
    users, places = np.nonzero(np.arange(truth.graph.n_items) < degrees[:, None])
    return truth.graph.with_edges(users, arrivals[users, places])


def _draw_taste_by_taste(truth: Planted, degrees: Indices, rng: np.random.Generator) -> Graph:
    """Draw from the same distribution in linear time: pick a taste, then an item of that taste."""
    offers = truth.item_tastes.T * truth.popularity
    appetites = truth.user_tastes * offers.sum(axis=1)
    appetites /= appetites.sum(axis=1, keepdims=True)
    graph = truth.graph
    for _ in range(12):  # repeats merge, so top up until nearly none are missing
        missing = degrees - graph.user_degrees
        if missing.sum() <= degrees.sum() // 1000:
            break
        users, items = [graph.users], [graph.items]
        for offer, wanted in zip(offers, rng.multinomial(missing, appetites).T, strict=True):
            taken = rng.multinomial(wanted.sum(), offer / offer.sum())
            users.append(np.repeat(np.arange(graph.n_users, dtype=np.int32), wanted))
            items.append(rng.permutation(np.repeat(np.arange(len(offer), dtype=np.int32), taken)))
        graph = graph.with_edges(np.concatenate(users), np.concatenate(items))
    return graph


def _ids(prefix: str, count: int) -> pd.Index:
    return prefix + pd.RangeIndex(1, count + 1).astype("str")


def _check(users: int, items: int, density: float, tastes: int, skew: float, seed: int) -> None:
    if users < 1 or items < 2:
        raise InputError("A generated graph needs at least 1 user and 2 items.")
    if not 0 < density <= 1:
        raise InputError(f"The density must be above 0 and at most 1, not {density}.")
    if not 1 <= tastes <= items:
        raise InputError(f"The number of tastes must be from 1 to {items:,}, not {tastes}.")
    if not 0 <= skew <= 5:
        raise InputError(f"The popularity skew must be from 0 to 5, not {skew}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    edges = max(users, round(users * items * density))
    lower = "Lower the number of users or items, or the density."
    if edges > MOST_ROWS:
        raise InputError(f"That is {edges:,} edges, and the limit is {MOST_ROWS:,}. {lower}")
    require_memory(60 * edges + (users + items) * (40 + 32 * tastes), "This graph", lower)
