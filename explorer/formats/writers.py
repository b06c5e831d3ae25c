"""A graph as a file that loads back unchanged, with its nodes that have no edge."""

import io

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.graph.graph import Graph

LONE_NODE = "no_edges"  # the column that marks a row as a node, not as an edge that lacks an id
FEATURE_PREFIX = "item:"


def graph_table(graph: Graph) -> pd.DataFrame:
    """One row for each edge, and one for each node without any. Save it as any table."""
    lone_users = np.flatnonzero(graph.user_degrees == 0)
    lone_items = np.flatnonzero(graph.item_degrees == 0)
    users = np.concatenate([graph.users, lone_users, np.full(len(lone_items), -1)])
    items = np.concatenate([graph.items, np.full(len(lone_users), -1), lone_items])
    table = pd.DataFrame(
        {
            "user": _at(graph.user_ids.to_series(), users),
            "item": _at(graph.item_ids.to_series(), items),
        }
    )
    if graph.times is not None:
        table["time"] = pd.Series(graph.times, dtype="Int64")
    for name, column in _item_columns(graph).items():
        table[name] = _at(column, items)
    if len(table) > graph.n_edges:
        table[LONE_NODE] = np.where(table.index < graph.n_edges, "", "yes")
    return table


def graphml_bytes(graph: Graph) -> bytes:
    """GraphML for Gephi, yEd or networkx. Node keys are prefixed, as user 7 is not item 7."""
    import networkx

    if any(
        ids.str.contains(r"[\x00-\x08\x0b-\x1f]").any()
        for ids in (graph.user_ids, graph.item_ids, graph.titles)
    ):
        raise InputError("GraphML cannot hold the control characters in these names. Choose CSV.")
    network = networkx.Graph()
    users, items = "user:" + graph.user_ids, "item:" + graph.item_ids
    for key, user in zip(users, graph.user_ids, strict=True):
        network.add_node(key, bipartite=0, label=user)
    facts = _item_columns(graph).assign(bipartite=1, label=graph.item_ids).to_dict("records")
    for key, fact in zip(items, facts, strict=True):
        network.add_node(key, **{name: value for name, value in fact.items() if pd.notna(value)})
    times = (
        [{}] * graph.n_edges
        if graph.times is None
        else [{"time": time} for time in graph.times.tolist()]
    )
    network.add_edges_from(zip(users[graph.users], items[graph.items], times, strict=True))
    contents = io.BytesIO()
    networkx.write_graphml(network, contents)
    return contents.getvalue()


def _item_columns(graph: Graph) -> pd.DataFrame:
    if graph.item_table is None:
        return pd.DataFrame(index=range(graph.n_items))
    return graph.item_table.rename(
        columns=lambda name: name if name in ("title", "category") else f"{FEATURE_PREFIX}{name}"
    )


def _at(column: pd.Series, positions: np.ndarray) -> pd.Series:
    """The column's values at these positions, and a gap at each -1."""
    return pd.Series(column.array.take(positions, allow_fill=True))
