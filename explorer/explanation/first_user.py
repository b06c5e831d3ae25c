"""Which user a large graph opens on. It depends on the graph alone, so that all pages agree."""

import numpy as np

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph

TELLING_HISTORY = 40  # items: enough for several tastes, and few enough to look through
CANDIDATES = 100
PARTNERS = 3
DAMPING = 20  # users; a pair of items that far fewer share counts for little


@per_graph
def first_user(graph: Graph) -> int:
    """Of the users with a middling history, the one whose items most clearly go together."""
    degrees = graph.user_degrees
    if graph.times is not None:  # a split by date would leave late users nothing to learn from
        timed = graph.timed
        assert timed.times is not None
        is_early = timed.times <= np.quantile(timed.times, 0.7)
        degrees = np.bincount(timed.users[is_early], minlength=graph.n_users)
    sizes = np.stack([degrees, graph.user_degrees]) + 0.1
    distances = np.abs(np.log(sizes / TELLING_HISTORY)).sum(0)
    candidates = np.argsort(distances, kind="stable")[:CANDIDATES].tolist()
    users_of = graph.matrix.T.tocsr()

    def coherence(user: int) -> float:
        """How far each item's best partners in the history beat their usual share of users."""
        items = graph.history(user)[: 2 * TELLING_HISTORY]
        if len(items) <= PARTNERS:
            return -np.inf
        both, counts = (users_of[items] @ users_of[items].T).toarray(), graph.item_degrees[items]
        gains = (both - 1 - np.outer(counts, counts) / graph.n_users) / (counts[:, None] + DAMPING)
        np.fill_diagonal(gains, -1)
        return float(np.sort(gains)[:, -PARTNERS:].mean())

    return max(candidates, key=coherence)
