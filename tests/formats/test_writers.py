import numpy as np
import pandas as pd
import pytest

from explorer.datasets.load import load
from explorer.formats.exports import table_bytes
from explorer.formats.writers import graph_table, graphml_bytes
from explorer.graph.examples import example
from explorer.graph.graph import Graph

WRITERS = {
    "csv": lambda graph: table_bytes(graph_table(graph)),
    "xlsx": lambda graph: table_bytes(graph_table(graph), "xlsx"),
    "parquet": lambda graph: table_bytes(graph_table(graph), "parquet"),
    "graphml": graphml_bytes,
}
AWKWARD = ["007", "7", "NA", "=1+1", "'=2", "-5", "@ana", 'a,"b"', "<b>é</b>", "Total", "user"]
FACTS = pd.DataFrame(
    {"title": ["=SUM(A1)", "Alone"], "category": ["Hot", None], "spice": [0.25, 1.0]}, ["7", "none"]
)
GRAPHS = {
    "awkward": Graph.from_pairs(
        AWKWARD, AWKWARD[::-1], np.arange(11), also_users=["lone"], also_items=["none"]
    ).with_item_table(FACTS),
    "repeats": load(
        "user,item,date,rating,quantity\na,x,2024-01-31,4.3,2\na,x,2024-02-01 10:30:00,,1\n"
        "b,x,,1,\nb,y,2023-05-06,5,1.5\n"
    ).graph,
    "repeats alone": Graph.from_pairs([*"aab"], [*"xxy"], also_users=["lone"]),
    "same names": Graph.from_pairs(["7", "user", "Total"], ["7", "user", "x"]),
    "complete": Graph.from_pairs([*"aaabbbccc"], [*"xyz"] * 3),
    "no edges": Graph.from_pairs([], [], also_users=["a"], also_items=["x"]),
    "supper club": example("supper-club"),
    "podcasts": example("podcasts"),
}
GRAPHS["awkward links"] = GRAPHS["awkward"].with_links(
    pd.DataFrame({"a": AWKWARD, "b": [*AWKWARD[1:], "new"], "time": pd.array([None, *range(10)])}),
    list(zip(["unheard", *AWKWARD[1:]], AWKWARD, strict=True)),
)
GRAPHS["dated links"] = GRAPHS["repeats"].with_links(
    [("a", "b")],
    pd.DataFrame({"a": [*"xy"], "b": "t", "time": pd.to_datetime(["2024-01-05 10:30", None])}),
    tag_kind="series",
)


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("name", GRAPHS)
def test_a_download_loads_back_unchanged(name, form):
    graph, back = GRAPHS[name], load(WRITERS[form](GRAPHS[name])).graph
    assert (back.digest, back.links.tag_kind) == (graph.digest, graph.links.tag_kind)
