"""Carrying what someone has typed over to a graph that has changed since."""

from explorer.editor.edits import from_lines, to_lines
from explorer.editor.typed import EVERY_OTHER_NODE, typed_node
from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.nodes import find_node, node_count, node_key


def merged(base: str, text: str, graph: Graph) -> Graph:
    """`graph`, with the changes that lead from the lines `base` to the lines `text`."""
    if base == to_lines(graph):
        return from_lines(text, graph)
    versions = [_parts(each) for each in (from_lines(base, graph), from_lines(text, graph), graph)]
    users, items, pairs, friends, tags = (
        now - (before - typed) | (typed - before)
        for before, typed, now in zip(*versions, strict=True)
    )
    # An edge that was typed brings its ends back; any other goes with them.
    was, typed = versions[0][2], versions[1][2]
    pairs = {(u, i) for u, i in pairs if (u in users and i in items) or (u, i) in typed - was}
    both = Graph.from_pairs(
        [user for user, _ in pairs], [item for _, item in pairs], also_users=users, also_items=items
    )
    return from_lines(to_lines(both.with_links(friends, tags, grow=False)), graph)


def renamed_node(before: Graph, after: Graph) -> tuple[str, str] | None:
    """The old and the new key of the node whose name is all that tells these graphs apart."""
    if (before.n_users, before.n_items, before.n_edges) != (
        after.n_users,
        after.n_items,
        after.n_edges,
    ):
        return None
    before, after = before.linked(0, 1), after.linked(0, 1)  # in which tags are nodes
    if node_count(before) != node_count(after):
        return None
    old, new = ({node_key(g, node) for node in range(node_count(g))} for g in (before, after))
    return (*(old - new), *(new - old)) if len(old - new) == 1 else None  # type: ignore[return-value]


def with_renamed(vectors: str, before: Graph, after: Graph, renamed: tuple[str, str]) -> str:
    """Typed starting vectors, in which each line names the same node as it did before."""
    lines = []
    for line in vectors.splitlines():
        name, _, numbers = line.rpartition(":")
        if (node := _found(before, name.strip())) is not None:
            key = node_key(before, node)
            key = renamed[1] if key == renamed[0] else key
            names = (name.strip(), key.partition(":")[2], key)
            name = next((n for n in names if _found(after, n) == find_node(after, key)), key)
            line = f"{name}:{numbers}"
        lines.append(line)
    return "\n".join(lines)


def _found(graph: Graph, name: str) -> int | None:
    try:
        return None if name == EVERY_OTHER_NODE else typed_node(graph, name)
    except InputError:
        return None


def _parts(graph: Graph) -> tuple[set, ...]:
    pairs = zip(graph.user_ids[graph.users], graph.item_ids[graph.items], strict=True)
    links = (set(map(tuple, each.to_numpy())) for each in (graph.friend_pairs(), graph.tag_pairs()))
    return set(graph.user_ids), set(graph.item_ids), set(pairs), *links
