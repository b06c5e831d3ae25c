"""The paths between two nodes, in words."""

from itertools import pairwise

from explorer.explanation.hops import UNREACHED, Reach, Walk
from explorer.explanation.titles import as_subject, short_name
from explorer.graph.graph import Graph
from explorer.graph.nodes import node_kind


def path_in_words(graph: Graph, path: Walk) -> str:
    """Tell a path as in "Ana chose Dal, as did Ben, who chose Laksa"."""
    text, before = as_subject(short_name(graph, path.nodes[0])), None
    for near, far in pairwise(path.nodes):
        step = node_kind(graph, near), node_kind(graph, far)
        words = {
            ("user", "item"): ", who chose" if before else " chose",
            ("user", "user"): ", who is friends with" if before else " is friends with",
            ("item", "user"): ", as did" if before == ("user", "item") else ", chosen by",
            ("item", "tag"): f", which has the {graph.links.tag_kind}",
            ("tag", "item"): ", as has",
        }[step]
        text, before = f"{text}{words} {short_name(graph, far)}", step
    return text


def paths_summary(walks: Reach, target: int, layers: int) -> str:
    """Tell the strongest path, unless it is longer than the 2K−1 hops that a score spans."""
    graph, hops = walks.graph, walks.distances[target]
    ends = f"from {short_name(graph, walks.source)} to {short_name(graph, target)}"
    if hops == UNREACHED:
        return f"No path of up to {walks.hops} hops leads {ends}."
    if hops > 1 and hops >= 2 * layers:
        too_many = f", too many for K={layers} to link them" if layers else ""
        return f"The shortest path {ends} has {hops} hops{too_many}."
    (path,), count = walks.strongest_paths(target, 1), walks.walks[hops, target]
    others = f" That is the strongest of {count:,.0f} paths of {hops} hops." if count > 1 else ""
    return f"{path_in_words(graph, path)}.{others}"


def overlap_note(walks: Reach, target: int, layers: int) -> str | None:
    if layers < walks.distances[target] < 2 * layers:
        return f"At K={layers} neither embedding reaches the other, but they overlap in between."
    return None
