"""Whether lists find held-out edges, and the hidden likes that come with some graphs."""

import numpy as np

from explorer.explanation.layers import Probe
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices

FIRST_PLACES = 2


def hidden_items(graph: Graph, test: Graph, user: int) -> Indices:
    """The user's items in `test`, as `graph` numbers them."""
    name = graph.user_ids[user]
    if name not in test.user_ids:
        return np.empty(0, int)
    items = graph.item_ids.get_indexer(test.item_ids[test.history(test.user_index(name))])
    return items[items >= 0]


def held_out_items(graph: Graph, data: Graph, test: Graph | None, user: int) -> set[int]:
    """The user's items that a model of `graph` never saw: those in all the `data`, or in `test`."""
    likes = [] if test is None else hidden_items(graph, test, user).tolist()
    return {*data.history(user).tolist(), *likes} - set(graph.history(user).tolist())


def found_in_first_places(probe: Probe, test: Graph) -> tuple[int, int]:
    """Count the hidden likes in all users' first two places, and those places."""
    found = np.concatenate(
        [
            np.isin(probe.top(user, FIRST_PLACES)[0], hidden_items(probe.graph, test, user))
            for user in range(probe.graph.n_users)
        ]
    )
    return int(found.sum()), len(found)


def score_marks(
    probe: Probe, users: Indices, items: Indices, test: Graph | None
) -> list[list[str]]:
    """Mark edges with a dot, and first places with a star, or given `test` a tick or a cross."""
    marks = np.full((len(users), probe.graph.n_items), "")
    for row, user in zip(marks, users.tolist(), strict=True):
        picks = probe.top(user, FIRST_PLACES)[0]
        row[probe.graph.history(user)] = "•"
        if test is None or probe.graph.user_ids[user] not in test.user_ids:
            row[picks] = "★"
        else:
            row[picks] = np.where(np.isin(picks, hidden_items(probe.graph, test, user)), "✓", "✗")
    return marks[:, items].tolist()
