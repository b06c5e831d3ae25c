import numpy as np


def with_random_links(graph, friendships=None, tags=12, seed=0, newcomers=True):
    """Links that tell nothing, and a user and an item that have nothing else."""
    rng = np.random.default_rng(seed)
    friends = rng.choice(graph.user_ids, (friendships or 2 * graph.n_users, 2)).tolist()
    tagged = [(item, f"t{tag}") for item in graph.item_ids for tag in rng.integers(tags, size=2)]
    friends.append(("newcomer", graph.user_ids[0]))
    return graph.with_links(friends, [*tagged, ("unheard", tagged[0][1])], grow=newcomers)
