"""Carrying typed vectors and hidden likes over to a graph that has been edited."""

from explorer.editor.edits import node_keys
from explorer.editor.typed import nodes_called
from explorer.graph.graph import Graph
from explorer.graph.nodes import find_node, node_key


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
