import numpy as np


def with_random_links(graph, friendships=None, tags=12, seed=0):
    """Links that tell nothing, and a user and an item that have nothing else."""
    rng = np.random.default_rng(seed)
    friends = rng.choice(graph.user_ids, (friendships or 2 * graph.n_users, 2)).tolist()
    tagged = [(item, f"t{tag}") for item in graph.item_ids for tag in rng.integers(tags, size=2)]
    return graph.with_links(
        [*friends, ("newcomer", graph.user_ids[0])], [*tagged, ("unheard", tagged[0][1])]
    )
