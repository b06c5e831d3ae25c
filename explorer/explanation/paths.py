"""The paths between two nodes, in words."""

from itertools import pairwise

from explorer.explanation.hops import UNREACHED, Reach, Walk
from explorer.explanation.titles import as_subject
from explorer.graph.graph import Graph
from explorer.graph.nodes import node_kind, node_name, user_name
from explorer.theme import shorten

_LONGEST_IN_A_SUMMARY = 40


def path_in_words(graph: Graph, path: Walk, longest: int | None = None) -> str:
    """Such as "Ana chose Dal, as did Ben, who chose Laksa". Names are cut to `longest`."""

    def name(node: int) -> str:
        whole = user_name(graph, node) if node < graph.n_users else node_name(graph, node)
        return shorten(whole, longest) if longest else whole

    text, before = as_subject(name(path.nodes[0])), None
    for near, far in pairwise(path.nodes):
        step = node_kind(graph, near), node_kind(graph, far)
        words = {
            ("user", "item"): ", who chose" if before else " chose",
            ("user", "user"): ", who is friends with" if before else " is friends with",
            ("item", "user"): ", as did" if before == ("user", "item") else ", chosen by",
            ("item", "tag"): f", which has the {graph.links.tag_kind}",
            ("tag", "item"): ", as has",
        }[step]
        text, before = f"{text}{words} {name(far)}", step
    return text


def paths_summary(walks: Reach, target: int, layers: int) -> str:
    """The strongest path, if a score can span it: it joins two embeddings, and so 2K−1 hops."""
    graph, hops = walks.graph, walks.distances[target]
    start = shorten(user_name(graph, walks.source), _LONGEST_IN_A_SUMMARY)
    end = shorten(node_name(graph, target), _LONGEST_IN_A_SUMMARY)
    if hops == UNREACHED:
        return f"No path of up to {walks.hops} hops leads from {start} to {end}."
    if hops > 1 and hops >= 2 * layers:
        too_many = f", too many for K={layers} to link them" * bool(layers)
        return f"The shortest path from {start} to {end} has {hops} hops{too_many}."
    (path,), count = walks.strongest_paths(target, 1), walks.walks[hops, target]
    others = f" That is the strongest of {count:,.0f} paths of {hops} hops." * bool(count > 1)
    return f"{path_in_words(graph, path, _LONGEST_IN_A_SUMMARY)}.{others}"


def overlap_note(walks: Reach, target: int, layers: int) -> str | None:
    if layers < walks.distances[target] < 2 * layers:
        return f"At K={layers} neither embedding reaches the other, but they overlap in between."
    return None
