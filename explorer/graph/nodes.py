"""Users and items in one numbering, as in Ã: users first, then items."""

from weakref import WeakKeyDictionary

from scipy import sparse

from explorer.graph.graph import Graph

_adjacencies: WeakKeyDictionary[Graph, sparse.csr_array] = WeakKeyDictionary()


def adjacency(graph: Graph) -> sparse.csr_array:
    """Ã = D^-½ A D^-½, over all nodes."""
    if graph not in _adjacencies:
        block = graph.normalised
        _adjacencies[graph] = sparse.block_array([[None, block], [block.T, None]], format="csr")
    return _adjacencies[graph]


def node_count(graph: Graph) -> int:
    return graph.n_users + graph.n_items


def item_node(graph: Graph, item: int) -> int:
    return graph.n_users + int(item)


def is_user(graph: Graph, node: int) -> bool:
    return bool(node < graph.n_users)


def degree(graph: Graph, node: int) -> int:
    starts = adjacency(graph).indptr
    return int(starts[node + 1] - starts[node])


def node_name(graph: Graph, node: int) -> str:
    """A user's id, or an item's title."""
    return graph.user_ids[node] if is_user(graph, node) else graph.titles[node - graph.n_users]


def node_key(graph: Graph, node: int) -> str:
    """Such as `user:Ana` or `item:Dal`. Unlike a node's number, it survives edits of the graph."""
    if is_user(graph, node):
        return f"user:{graph.user_ids[node]}"
    return f"item:{graph.item_ids[node - graph.n_users]}"


def find_node(graph: Graph, key: str | None) -> int | None:
    """The node with this key, if the graph has it."""
    kind, _, name = (key or "").partition(":")
    if kind == "user" and name in graph.user_ids:
        return graph.user_index(name)
    if kind == "item" and name in graph.item_ids:
        return item_node(graph, graph.item_index(name))
    return None
