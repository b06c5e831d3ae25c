"""A graph with known groups, and vectors that tell them apart."""

import numpy as np
import pandas as pd
import torch
from sklearn.neighbors import NearestNeighbors

from explorer.graph.graph import Graph
from explorer.kernels.propagation import Embeddings

CPU = torch.device("cpu")
KINDS = ["Poetry", "Crime", "Travel", "Cookery", "History", "Science"]


def islands(users=120, items=480, seed=0, **columns):
    """User u and item i are in groups u % 6 and i % 6. Each user has two items of their own."""
    groups, numbers = len(KINDS), np.arange(items)
    own = (np.arange(users) + np.array([[0], [groups]])).T.ravel() % items
    everyone = np.repeat(np.arange(users), 2)
    readers = numbers % users
    graph = Graph(
        pd.Index([f"u{n}" for n in range(users)]), pd.Index([f"i{n}" for n in numbers]), [], []
    ).with_edges(np.r_[everyone, readers], np.r_[own, numbers])
    if columns:
        table = pd.DataFrame({name: [of(n) for n in numbers] for name, of in columns.items()})
        graph = graph.with_item_table(table.set_axis(graph.item_ids))
    random = np.random.default_rng(seed)
    halves = (
        np.eye(groups, 12)[np.arange(count) % groups] + random.normal(0, 0.12, (count, 12))
        for count in (users, items)
    )
    return graph, Embeddings(*(torch.tensor(half, dtype=torch.float32) for half in halves))


def long_tail():
    """Items 0 to 239 have 6 users of their group or more, the next 600 have one, and 120 none.

    As in LightGCN, the vector of an item with one user is that user's, and the others' are noise.
    """
    graph, vectors = islands(items=960)
    random = np.random.default_rng(0)
    items = np.r_[np.repeat(np.arange(240), 12), 240:840]
    users = items % 6 + 6 * random.integers(20, size=len(items))
    vectors.items[240:840] = vectors.users[users[-600:]]
    vectors.items[840:] = torch.tensor(random.normal(size=(120, 12)))
    return graph.with_edges(users, items), vectors


def nearest_rows(points, count=10, metric="euclidean"):
    search = NearestNeighbors(n_neighbors=count, metric=metric).fit(np.asarray(points, float))
    return search.kneighbors(return_distance=False)


def overlap(lists, others):
    return (np.asarray(lists)[:, :, None] == np.asarray(others)[:, None]).any(2).mean()
