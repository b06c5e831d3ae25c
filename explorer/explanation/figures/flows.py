"""The plain data that `web/diagram/flows.js` draws.

The weight of the paths through one first and one middle node is `middle.from[first]` times
`middle.to[target]`. A group's strongest members are sent one by one and the others as their sum,
so the browser can open a group, or light any item, and the bands still add up.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from explorer import theme
from explorer.explanation.flows import Flows, Group, summing
from explorer.explanation.reasons import NAMED_REASONS, reason_in_words
from explorer.explanation.three_hops import Weights
from explorer.explanation.titles import short_name
from explorer.graph.ids import Indices
from explorer.graph.nodes import degree, item_node, node_key, node_kind, node_name, user_name

MOST_FIRSTS, MOST_MIDDLES = 32, 16  # members of a group that are sent one by one
_PARTS = 1e6  # weights are sent in millionths of the total, which keeps them short


def group_colour(flows: Flows, group: Group) -> str:
    """Friends have the blue of users, and tags their teal."""
    if group.kind in ("friends", "friends' people", "direct"):
        return theme.USER
    colours = list(theme.CATEGORIES)
    if flows.graph.links.tag_weight:
        colours.remove(theme.TAG)
    return theme.TAG if group.kind == "tags" else colours[group.colour]


def flows_picture(
    flows: Flows,
    ranks: Mapping[int, int],
    chosen: int | None = None,
    hits: Collection[int] = (),
    ranks_before: Mapping[int, int] | None = None,
) -> dict[str, Any]:
    """`ranks` count from 1, by item. `hits` are ticked, and `chosen` or else the first is lit."""
    graph, paths = flows.graph, flows.paths
    totals = paths.totals.clip(1e-300)
    reasons = {target: flows.best_reasons(target)[:NAMED_REASONS] for target in paths.targets}
    # Members are ranked by their largest share of any target, with the chosen one counting most.
    stress = np.where(np.array(paths.targets) == chosen, 1, 0.1) / totals
    importance = (paths.by_first * stress).max(1, initial=0) + ~flows.is_kept
    for rows in [*reasons.values(), *(flows.naming(group.members) for group in flows.history)]:
        importance[rows] += 2

    firsts: list[dict[str, Any]] = []
    parts = []  # the first nodes that each entry of `firsts` stands for
    for number, group in enumerate(flows.history):
        apart, rest = _strongest(group.members, importance, MOST_FIRSTS)
        for row in apart:
            facts = {
                "group": number,
                "out": not flows.is_kept[row],
                "also": flows.also[row].tolist(),
            }
            firsts.append(_describe(flows, paths.firsts[row]) | facts)
            parts.append(np.array([row]))
        if len(rest):
            firsts.append({"group": number})
            parts.append(rest)
    adding = summing(parts, len(paths.firsts))
    first_of, steps = adding.tocsc().indices, adding @ paths.to_middles
    is_near = paths.onwards.sum(0)[: graph.n_users] > 0
    counts = paths.counts(np.ones(len(paths.middles), bool)).sum(0)

    return {
        "view": "flows",
        "subject": user_name(graph, paths.user),
        "tagKind": graph.links.tag_kind,
        "nearby": int(is_near.sum() - is_near[paths.user]),
        "history": [_history_group(flows, group, first_of) for group in flows.history],
        "people": [
            {
                "kind": group.kind,
                "colour": group_colour(flows, group),
                "home": group.colour,
                "size": len(group.members),
                "chose": np.count_nonzero(paths.to_targets[group.members], axis=0).tolist(),
            }
            for group in flows.people
        ],
        "firsts": firsts,
        "middles": _middles(flows, (steps * (_PARTS / max(totals.sum(), 1e-300))).tocsc(), stress),
        "chosen": 0 if chosen is None else paths.targets.index(chosen),
        "targets": [
            _describe(flows, item_node(graph, target))
            | {
                "rank": ranks.get(target),
                "rankBefore": (ranks_before or {}).get(target),
                "hit": target in hits,
                "own": bool(target in graph.history(paths.user)),
                "paths": int(counts[column]),
                "reasons": first_of[reasons[target]].tolist(),
                "why": reason_in_words(flows, target, opening="What leads to it:"),
            }
            for column, target in enumerate(paths.targets)
        ],
    }


def _strongest(members: Indices, importance: Weights, most: int) -> tuple[Indices, Indices]:
    ordered = members[np.argsort(-importance[members], kind="stable")]
    return ordered[:most], ordered[most:]


def _describe(flows: Flows, node: int) -> dict[str, Any]:
    graph, kind, name = flows.graph, node_kind(flows.graph, node), short_name(flows.graph, node)
    about = {"key": node_key(graph, node), "kind": kind, "degree": degree(graph, node)}
    if kind == "item":
        item = int(node - graph.n_users)
        about |= {"item": item, "degree": int(flows.stored.item_degrees[item])}
    return about | {"name": name, "title": max(node_name(graph, node), name, key=len)}


def _history_group(flows: Flows, group: Group, first_of: Indices) -> dict[str, Any]:
    kept = flows.is_kept[group.members]
    return {
        "kind": group.kind,
        "colour": group_colour(flows, group),
        "size": int(kept.sum()),
        "out": int((~kept).sum()),
        "naming": first_of[flows.naming(group.members)].tolist(),
        "items": flows.items[group.members].tolist() if group.kind == "items" else [],
    }


def _middles(flows: Flows, steps: sparse.csc_array, stress: Weights) -> list[dict[str, Any]]:
    """The rest of a group has an entry for each target, since a sum of products does not factor."""
    paths, middles = flows.paths, []
    importance = (paths.by_middle * stress).max(1, initial=0)

    def entry(group: int, first_steps: Weights, last_steps: Weights) -> dict[str, Any]:
        rows, largest = np.flatnonzero(first_steps), last_steps.max()
        weights = (first_steps[rows] * largest).round(3).tolist()
        sources = list(zip(rows.tolist(), weights, strict=True))
        return {"group": group, "from": sources, "to": (last_steps / largest).round(5).tolist()}

    for number, group in enumerate(flows.people):
        apart, rest = _strongest(group.members, importance, MOST_MIDDLES)
        for row, first_steps in zip(apart, steps[:, apart].toarray().T, strict=True):
            about = _describe(flows, paths.middles[row])
            middles.append(about | entry(number, first_steps, paths.to_targets[row]))
        together = steps[:, rest] @ paths.to_targets[rest]
        for first_steps, last_steps in zip(together.T, np.eye(len(paths.targets)), strict=True):
            middles.append(entry(number, first_steps, last_steps))
    return middles
