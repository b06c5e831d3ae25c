"""GraphML files and networkx graphs."""

import io
from typing import TYPE_CHECKING, Any

import pandas as pd

from explorer.errors import InputError
from explorer.formats.files import File
from explorer.formats.names import role_of
from explorer.formats.table import Table
from explorer.formats.writers import FEATURE_PREFIX, LINK_TIME
from explorer.graph import limits

if TYPE_CHECKING:
    from networkx import Graph as Network

_SIDE_KEYS = ("bipartite", "type", "kind", "node_type", "side")
_SIDES = {"0": "user", "0.0": "user", "false": "user", "1": "item", "1.0": "item", "true": "item"}


def read_graphml(file: File) -> Table:
    import networkx

    limits.check(file.name, memory=25 * len(file.contents))
    try:
        network = networkx.read_graphml(io.BytesIO(file.contents))
    except (SyntaxError, networkx.NetworkXError) as error:
        raise ValueError(error) from error
    for part, entries in (("node", network.nodes), ("edge", network.edges)):
        for *_, facts in entries(data=True):
            facts.update(network.graph.get(f"{part}_default", {}) | facts)
    return from_network(file.name, network)


def from_network(name: str, network: "Network") -> Table:
    network, links = _without_saved_links(network)
    sides, notes = _sides(name, network)
    cells = {node: _cells(node, side, network.nodes[node]) for node, side in sides.items()}
    records, same_side = [], []
    for position, (one, other, facts) in enumerate(network.edges(data=True), 1):
        ends = cells[one] | cells[other]
        if sides[one] == sides[other]:
            same_side.append(position)
            ends = {"user": cells[one][sides[one]], "item": cells[other][sides[other]]}
        kept = [key for key in facts if role_of(str(key)) in ("rating", "quantity", "time")]
        records.append(ends | {key: str(facts[key]) for key in kept})
    records += [*(cells[node] for node, degree in network.degree if not degree), *links]
    rows = pd.DataFrame(records, range(1, len(records) + 1))
    rows = rows.reindex(columns=list(dict.fromkeys(["user", "item", *rows])))
    fault = "joins two users or two items"
    return Table(name, rows, "graphml", faulty=same_side, fault=fault, notes=notes, exact=True)


def _without_saved_links(network: "Network") -> tuple["Network", list[dict[str, str]]]:
    """The network without the links that `graphml_bytes` wrote, and their rows."""
    marked = [edge for edge in network.edges(data=True) if {"link", LINK_TIME} <= edge[2].keys()]
    network, rows = network.copy() if marked else network, []
    for *ends, facts in marked:
        first, second = sorted(ends)  # "item:" comes before "tag:"
        (side, one), (kind, other) = first.split(":", 1), second.split(":", 1)
        rows.append({side: one, facts["link"]: other, LINK_TIME: facts[LINK_TIME]})
        network.remove_edge(*ends)
        if kind == "tag" and not network.degree(second):
            network.remove_node(second)
    return network, rows


def _cells(node: object, side: str, facts: dict[str, Any]) -> dict[str, Any]:
    label = facts.get("label", facts.get("name"))
    is_ours = node == f"{side}:{label}"
    cells = {side: str(label if is_ours else node)}
    if side == "item":
        cells |= {"title": label} if label is not None and not is_ours else {}
        for key, value in facts.items():
            if key in ("title", "category") or str(key).startswith(FEATURE_PREFIX):
                cells[key] = value
    return cells


def _sides(name: str, network: "Network") -> tuple[dict[Any, str], tuple[str, ...]]:
    """Each node's side, "user" or "item", and a note where that was a guess."""
    import networkx

    for key in _SIDE_KEYS:
        marks = {node: str(mark).lower() for node, mark in network.nodes(data=key)}
        sides = {node: _SIDES.get(mark) or role_of(mark) or "" for node, mark in marks.items()}
        if set(sides.values()) <= {"user", "item"}:
            return sides, ()
    if not networkx.is_bipartite(network):
        raise InputError(
            f"The nodes of {name} do not fall into two sides. "
            'Give each a "bipartite" attribute: 0 for users, 1 for items.'
        )
    colours = networkx.bipartite.color(network)  # 1 for the first node of each component
    sides = {node: "user" if colour else "item" for node, colour in colours.items()}
    note = (
        f'{name} does not say which nodes are users, so the side of "{next(iter(sides))}" was '
        "taken. To swap the sides, use --user-column item --item-column user."
    )
    return sides, (note,)
