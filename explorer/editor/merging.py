"""Carrying typed lines, typed vectors and hidden likes over to a graph that has been edited."""

from explorer.editor.edits import from_lines, node_keys, to_lines
from explorer.editor.typed import nodes_called
from explorer.graph.graph import Graph
from explorer.graph.nodes import find_node, node_key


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


def renamed(before: Graph, after: Graph) -> dict[str, str]:
    """The old key and the new, if one node's name is all that the edit changed."""
    old, new = node_keys(before) - node_keys(after), node_keys(after) - node_keys(before)
    sizes = {(graph.n_users, graph.n_items, graph.n_edges) for graph in (before, after)}
    return {old.pop(): new.pop()} if len(old) == len(new) == len(sizes) == 1 else {}


def carried_vectors(text: str, before: Graph, after: Graph) -> str:
    """Rewrite typed vectors so that each line names the same node as it did before the edit."""
    lines, moves = [], renamed(before, after)
    for line in text.splitlines():
        name, _, numbers = line.rpartition(":")
        if len(nodes := nodes_called(before, name.strip())) == 1:
            key = node_key(before, nodes[0])
            key = moves.get(key, key)
            for choice in (name.strip(), key.partition(":")[2], key):
                if nodes_called(after, choice) == [find_node(after, key)]:
                    line = f"{choice}:{numbers}"
                    break
        lines.append(line)
    return "\n".join(lines)


def carried_likes(test: Graph, before: Graph, after: Graph) -> Graph | None:
    """The hidden likes whose ends are still in the graph. None if no such like is left to find."""
    likes = test.pairs()
    for old, new in renamed(before, after).items():
        if (kind := old.partition(":")[0]) != "tag":
            likes[kind] = likes[kind].replace(old.partition(":")[2], new.partition(":")[2])
    likes = likes[likes["user"].isin(after.user_ids) & likes["item"].isin(after.item_ids)]
    if len(likes.merge(after.pairs())) == len(likes):
        return None
    return Graph.from_pairs(likes["user"], likes["item"])


def _parts(graph: Graph) -> tuple[set, ...]:
    tables = graph.pairs(), graph.friend_pairs(), graph.tag_pairs()
    return set(graph.user_ids), set(graph.item_ids), *({*map(tuple, t.to_numpy())} for t in tables)
