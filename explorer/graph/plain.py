"""A graph as plain data, to be stored with nothing that executes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.graph.events import COLUMNS, Events
from explorer.graph.graph import Graph
from explorer.graph.limits import MOST_ROWS
from explorer.graph.links import Links


def graph_to_plain(graph: Graph) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """What JSON can hold (the ids and the item table), and named arrays of numbers (the edges)."""
    events, columns = graph.events, [] if graph.item_table is None else graph.item_table.items()
    nodes = {
        "users": graph.user_ids.tolist(),
        "items": graph.item_ids.tolist(),
        "item_table": [
            {"name": name, "type": str(column.dtype), "values": _plain_values(column)}
            for name, column in columns
        ],
        "dated": events.dated,
        "weighting": graph.weighting,
    }
    arrays = {"users": graph.users, "items": graph.items, **events.columns}
    if events.counts is not None:
        arrays["counts"] = events.counts
    links = graph.links
    if links or links.n_tags:
        nodes |= {"tags": links.tag_ids.tolist(), "tag_kind": links.tag_kind}
        arrays |= {"friends": links.friends, "tagged": links.tagged, **links.times}
    return nodes, {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def graph_from_plain(nodes: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Graph:
    """Rebuild the graph, with the same digest. Raise ValueError if the parts do not make one."""
    table = {c["name"]: pd.Series(c["values"], dtype=c["type"]) for c in nodes["item_table"]}
    columns = {name: arrays.get(name) for name in (*COLUMNS, "counts")}
    graph = Graph(
        pd.Index(nodes["users"], dtype="str"),
        pd.Index(nodes["items"], dtype="str"),
        arrays["users"],
        arrays["items"],
        Events(dated=nodes.get("dated", False), **columns),  # format 1 kept only an order
        pd.DataFrame(table) if table else None,
        nodes.get("weighting", "none"),
        _links(nodes, arrays),
    )
    if not _is_sound(graph):
        raise ValueError("the edges do not fit the nodes")
    return graph


def _links(nodes: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Links:
    if "tags" not in nodes:
        return Links()
    tags, kind = pd.Index(nodes["tags"], dtype="str"), str(nodes["tag_kind"])
    links = Links(arrays["friends"], arrays["tagged"], tags, kind)
    return replace(
        links, friend_times=arrays.get("friend_times"), tag_times=arrays.get("tag_times")
    )


def _is_sound(graph: Graph) -> bool:
    events, counts = graph.events, graph.counts
    per_edge = graph.users, graph.items, counts
    if any(each.shape != (graph.n_edges,) or each.dtype.kind != "i" for each in per_edge):
        return False
    return bool(
        graph.user_ids.is_unique
        and graph.item_ids.is_unique
        and (graph.item_table is None or len(graph.item_table) == graph.n_items)
        and ((graph.users >= 0) & (graph.users < graph.n_users)).all()
        and ((graph.items >= 0) & (graph.items < graph.n_items)).all()
        and (np.diff(graph.users.astype(np.int64) * graph.n_items + graph.items) > 0).all()
        and graph.links.fit(graph.n_users, graph.n_items)
        and (counts > 0).all()
        and counts.sum() <= max(MOST_ROWS, graph.n_edges)
        and all(
            column.shape == (counts.sum(),) and column.dtype == COLUMNS[name]
            for name, column in events.columns.items()
        )
    )


def _plain_values(column: pd.Series) -> list[Any]:
    values = column if pd.api.types.is_numeric_dtype(column) else column.astype("str")
    return values.astype(object).where(column.notna(), None).tolist()
