"""A graph as a file that loads back unchanged, with its links and its nodes that have no edge."""

import io

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.graph.graph import Graph

LONE_NODE = "no_edges"  # the column that marks a row as a node, not as an edge that lacks an id
FEATURE_PREFIX = "item:"
# The columns that only the rows of links have.
FRIEND_ROWS, TAG_PREFIX, LINK_TIME = "link:friend", "tag:", "link:time"


def graph_table(graph: Graph) -> pd.DataFrame:
    """A row for each edge and each repeat, one for each node without any, and one for each link."""
    lone_users = np.flatnonzero(graph.user_degrees == 0)
    lone_items = np.flatnonzero(graph.item_degrees == 0)
    spread = graph.events.spread
    users = np.concatenate([spread(graph.users), lone_users, np.full(len(lone_items), -1)])
    items = np.concatenate([spread(graph.items), np.full(len(lone_users), -1), lone_items])
    ends = {"user": _at(graph.user_ids, users), "item": _at(graph.item_ids, items)}
    table = pd.DataFrame(ends)
    for name, column in _event_columns(graph).items():
        table[name] = column
    for name, column in _item_columns(graph).items():
        table[name] = _at(column, items)
    # The column also tells the reader that this is a graph as it was, even one that looks misread.
    is_complete = graph.n_edges == graph.n_users * graph.n_items > 4
    if len(lone_users) or len(lone_items) or is_complete or graph.links:
        table[LONE_NODE] = np.where((users < 0) | (items < 0), "yes", "")
    return pd.concat([table, *_link_rows(graph)], ignore_index=True)


def graphml_bytes(graph: Graph) -> bytes:
    """GraphML for Gephi, yEd or networkx. Node keys are prefixed, as user 7 is not item 7."""
    import networkx

    if any(
        ids.str.contains(r"[\x00-\x08\x0b-\x1f]").any()
        for ids in (graph.user_ids, graph.item_ids, graph.titles, graph.links.tag_ids)
    ):
        raise InputError("GraphML cannot hold the control characters in these names. Choose CSV.")
    network = networkx.Graph() if graph.events.counts is None else networkx.MultiGraph()
    users, items = "user:" + graph.user_ids, "item:" + graph.item_ids
    for key, user in zip(users, graph.user_ids, strict=True):
        network.add_node(key, bipartite=0, label=user)
    facts = _item_columns(graph).assign(bipartite=1, label=graph.item_ids).to_dict("records")
    for key, fact in zip(items, facts, strict=True):
        network.add_node(key, **{name: value for name, value in fact.items() if pd.notna(value)})
    columns = _event_columns(graph)
    if graph.dated:
        columns["time"] = columns["time"].astype("str")
    rows = [
        {k: v for k, v in row.items() if pd.notna(v)} for row in columns.to_dict("index").values()
    ]
    ends = users[graph.events.spread(graph.users)], items[graph.events.spread(graph.items)]
    network.add_edges_from(zip(*ends, rows, strict=True))
    for links in _link_rows(graph):
        side, column = links.columns[:2]
        times = links.get(LINK_TIME, pd.Series(index=links.index)).astype("str").fillna("")
        for one, other, time in zip(links[side], links[column], times, strict=True):
            end = f"user:{other}" if column == FRIEND_ROWS else f"tag:{other}"
            network.add_node(end, label=other)
            network.add_edge(f"{side}:{one}", end, link=column, **{LINK_TIME: time})
    contents = io.BytesIO()
    networkx.write_graphml(network, contents)
    return contents.getvalue()


def _link_rows(graph: Graph) -> list[pd.DataFrame]:
    names = {"friend": FRIEND_ROWS, "tag": TAG_PREFIX + graph.links.tag_kind, "time": LINK_TIME}
    relations = graph.friend_pairs(times=True), graph.tag_pairs(times=True)
    return [pairs.rename(columns=names).convert_dtypes() for pairs in relations if len(pairs)]


def _event_columns(graph: Graph) -> pd.DataFrame:
    events = graph.events
    table = pd.DataFrame(index=range(graph.counts.sum()))
    if events.times is not None:
        table["time"] = pd.Series(events.shown(events.times)).convert_dtypes()
    for name, amounts in (("rating", events.ratings), ("quantity", events.quantities)):
        if amounts is not None:
            codes, values = pd.factorize(amounts, use_na_sentinel=False)
            # By way of text, so that 4.3 is not written as 4.300000190734863.
            table[name] = pd.Series(values.astype(str).astype(float)[codes]).convert_dtypes()
    return table


def _item_columns(graph: Graph) -> pd.DataFrame:
    if graph.item_table is None:
        return pd.DataFrame(index=range(graph.n_items))
    features = [name for name in graph.item_table if name not in ("title", "category")]
    return graph.item_table.rename(columns={name: f"{FEATURE_PREFIX}{name}" for name in features})


def _at(column: pd.Series | pd.Index, positions: np.ndarray) -> pd.Series:
    """The column's values at these positions, and a gap at each -1."""
    return pd.Series(column.array.take(positions, allow_fill=True))
