"""All nodes in one numbering, as in Ã: users, then items, then any tags that carry messages."""

from scipy import sparse

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.links import normalised

YOU = "You"  # the id of the user that a visitor makes up


@per_graph
def adjacency(graph: Graph) -> sparse.csr_array:
    """Ã = D^-½ A D^-½, over all nodes."""
    return with_link_blocks(graph, graph.normalised)


def with_link_blocks(graph: Graph, edges: sparse.csr_array) -> sparse.csr_array:
    """[[βS̃, R̃, 0], [R̃ᵀ, 0, γT̃], [0, γT̃ᵀ, 0]], for the user-item block R̃ in `edges`."""
    links = graph.links
    friends = normalised(graph.friend_matrix) * links.friend_weight if links.friend_weight else None
    blocks = [[friends, edges], [edges.T, None]]
    if links.tag_weight:
        tags = normalised(graph.tag_matrix) * links.tag_weight
        blocks = [[*blocks[0], None], [*blocks[1], tags], [None, tags.T, None]]
    return sparse.block_array(blocks, format="csr")


def node_count(graph: Graph) -> int:
    return first_tag(graph) + (graph.links.n_tags if graph.links.tag_weight else 0)


def first_tag(graph: Graph) -> int:
    """This is also the number of users and items, which have vectors of their own."""
    return graph.n_users + graph.n_items


def item_node(graph: Graph, item: int) -> int:
    return graph.n_users + int(item)


def is_user(graph: Graph, node: int) -> bool:
    return bool(node < graph.n_users)


def node_kind(graph: Graph, node: int) -> str:
    return "user" if is_user(graph, node) else "item" if node < first_tag(graph) else "tag"


def degree(graph: Graph, node: int) -> int:
    """Count a user's or an item's edges, without its links, or the items that have a tag."""
    if node < first_tag(graph):
        of_side = graph.user_degrees if is_user(graph, node) else graph.item_degrees
        return int(of_side[node if is_user(graph, node) else node - graph.n_users])
    starts = adjacency(graph).indptr
    return int(starts[node + 1] - starts[node])


def link_count(graph: Graph, node: int) -> int:
    """Count a user's friends or an item's tags, if those carry messages."""
    starts = adjacency(graph).indptr
    return int(starts[node + 1] - starts[node]) - degree(graph, node)


def node_name(graph: Graph, node: int) -> str:
    """A user's id, an item's title, or a tag."""
    if node >= first_tag(graph):
        return graph.links.tag_ids[node - first_tag(graph)]
    return graph.user_ids[node] if is_user(graph, node) else graph.titles[node - graph.n_users]


def user_name(graph: Graph, user: int) -> str:
    """For sentences: "Ana" or "you", but "user 1", since a bare number or code names nobody."""
    name = graph.user_ids[user]
    if name == YOU:
        return "you"
    is_code = name[:1].isdigit() or sum(map(str.isdigit, name)) > 2
    return f"user {name}" if is_code and not name.lower().startswith("user") else name


def node_key(graph: Graph, node: int) -> str:
    """Such as `user:Ana` or `item:Dal`. Unlike a node's number, it survives edits of the graph."""
    if is_user(graph, node):
        return f"user:{graph.user_ids[node]}"
    if node >= first_tag(graph):
        return f"tag:{node_name(graph, node)}"
    return f"item:{graph.item_ids[node - graph.n_users]}"


def find_node(graph: Graph, key: str | None) -> int | None:
    """The node with this key, if the graph has it."""
    kind, _, name = (key or "").partition(":")
    if kind == "user" and name in graph.user_ids:
        return graph.user_index(name)
    if kind == "item" and name in graph.item_ids:
        return item_node(graph, graph.item_index(name))
    if kind == "tag" and graph.links.tag_weight and name in graph.links.tag_ids:
        return first_tag(graph) + int(graph.links.tag_ids.get_loc(name))
    return None
