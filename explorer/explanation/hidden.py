"""Whether lists find the test edges that came with a graph: its users' hidden likes."""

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


def found_in_first_places(probe: Probe, test: Graph) -> tuple[int, int]:
    """Of all users' first two places: how many hold a hidden like, and how many there are."""
    found = np.concatenate(
        [
            np.isin(probe.top(user, FIRST_PLACES)[0], hidden_items(probe.graph, test, user))
            for user in range(probe.graph.n_users)
        ]
    )
    return int(found.sum()), len(found)
