import json

import numpy as np
import pandas as pd
import pytest

from explorer.datasets.load import load
from explorer.editor.edits import rename_node, toggle_edge
from explorer.graph.plain import graph_from_plain, graph_to_plain

ORDERS = """user,item,date,rating,quantity
a,x,2024-03-01,,4
b,x,2024-01-15,1,
a,x,2024-01-01,2,1
a,y,2024-01-01,,1
a,x,2024-02-01,5,2
"""
GRAPH = load(ORDERS).graph


def rows(graph):
    return graph.edge_table().to_csv(index=False, header=False, float_format="%g").split()


def test_an_edge_sums_up_its_rows():
    assert rows(GRAPH) == [
        "a,x,2024-01-01,2024-03-01,3,7,5",
        "a,y,2024-01-01,2024-01-01,1,1,",
        "b,x,2024-01-15,2024-01-15,1,1,1",
    ]
    assert GRAPH.matrix.data.tolist() == [1, 1, 1]


def test_later_repeats_can_be_forgotten():
    february = np.datetime64("2024-02-01", "us").astype(np.int64)
    assert rows(GRAPH.without_repeats_from(np.full(2, february)))[0] == "a,x,2024-01-01,1,2"


def test_every_operation_carries_the_columns_along():
    assert rows(GRAPH.keep_edges(np.array([True, False, True]))) == rows(GRAPH)[::2]
    added = [*rows(GRAPH), "b,y,2024-03-01,2024-03-01,1,1,"]
    assert rows(GRAPH.add_edges(np.array([1]), np.array([1]))) == added
    assert rows(toggle_edge(GRAPH, "user:b", "item:y")) == added
    assert rows(rename_node(GRAPH, "user:a", "c"))[1] == "c,x,2024-01-01,2024-03-01,3,7,5"
    assert load(GRAPH, min_degree=1).graph.digest == GRAPH.digest


def test_the_order_of_rows_does_not_matter():
    rng = np.random.default_rng(0)
    names = ["user", "item", "time", "rating", "quantity"]
    table = pd.DataFrame(rng.integers(1, 6, (300, 5)), columns=names)
    graph = load(table, doubts="note").graph
    assert graph.digest == load(table.sample(frac=1, random_state=1), doubts="note").graph.digest
    by_pair = table.groupby(["user", "item"])
    assert graph.quantities.tolist() == by_pair["quantity"].sum().tolist()
    assert graph.last_times.tolist() == by_pair["time"].max().tolist()


def test_plain_data_gives_the_same_graph():
    nodes, arrays = graph_to_plain(GRAPH)
    assert graph_from_plain(json.loads(json.dumps(nodes)), arrays).digest == GRAPH.digest


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31",
        "31/01/2024",
        "20240131",
        "202401310000",
        "20240131000000",
        "1706659200",
        "1706659200.0",
        "1706659200000",
        "1706659200000000",
        "1706659200000000000",
        "45322",
    ],
)
def test_calendar_times_have_one_unit(written):
    graph = load(f"user,item,date\na,x,{written}\nb,y,{written}\n").graph
    assert graph.edge_table()["time"].tolist() == [pd.Timestamp("2024-01-31")] * 2


@pytest.mark.parametrize("times", [(1, 2), (0.5, 0.75), (2023, 2024), (45322, 45323)])
def test_other_numbers_give_only_an_order(times):
    graph = load("user,item,time\na,x,{}\nb,y,{}\n".format(*times)).graph
    assert not graph.dated
    assert graph.times[0] < graph.times[1]


@pytest.mark.parametrize("written", ["1.200", "1,200"])
def test_a_quantity_that_may_be_a_thousand_is_not_guessed(written, tmp_path):
    file = tmp_path / "orders.csv"
    file.write_text(f"user;item;quantity\na;x;{written}\na;y;3\nb;x;2\n")
    with pytest.raises(ValueError, match=f"{written}.*--decimal"):
        load(file)
    thousands = "comma" if "." in written else "point"
    assert load(file, decimal=thousands).graph.quantities.tolist() == [1200, 3, 2]
