import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from explorer.editor import edits
from explorer.editor.edits import History
from explorer.errors import InputError
from explorer.explanation.positions import ROOM, layout
from explorer.graph.examples import example
from explorer.graph.graph import Graph

CHAIN = example("chain")
names = st.text('ab7 ,:"=<é', min_size=1, max_size=5).map(str.strip).filter(bool)


def test_edits_add_rename_and_delete():
    graph = edits.add_node(edits.from_lines(""), "user", " Ana ")
    graph = edits.add_node(edits.add_node(graph, "item", "Dal"), "item", "Ana")
    assert edits.to_lines(graph) == "Ana:\n: Ana, Dal"
    graph = edits.toggle_edge(graph, "item:Ana", "user:Ana")
    graph = edits.rename_node(graph, "user:Ana", "Bo")
    assert edits.to_lines(graph) == "Bo: Ana\n: Dal"
    assert edits.to_lines(edits.toggle_edge(graph, "user:Bo", "item:Ana")) == "Bo:\n: Ana, Dal"
    assert edits.to_lines(edits.delete_node(graph, "item:Ana")) == "Bo:\n: Dal"


def test_edits_keep_times_and_the_item_table():
    table = pd.DataFrame({"title": ["Ex", "Why"], "spice": [0.1, 0.9]}, index=["x", "y"])
    graph = Graph.from_pairs(["a", "b"], ["x", "y"], np.array([5, 3])).with_item_table(table)
    graph = edits.rename_node(edits.toggle_edge(graph, "user:b", "item:x"), "item:x", "z")
    assert graph.pairs().assign(time=graph.times).to_numpy().tolist() == [
        ["a", "z", 5],
        ["b", "y", 3],
        ["b", "z", 5],
    ]
    assert graph.item_table.to_numpy().tolist() == [["Why", 0.9], ["z", 0.1]]
    assert edits.from_lines(edits.to_lines(graph), graph).digest == graph.digest


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda: edits.add_tag(CHAIN, "user:u1", "new"), "only to an item"),
        (lambda: edits.toggle_edge(CHAIN, "item:i1", "item:i2"), "i1 and i2 are both items"),
        (lambda: edits.toggle_edge(CHAIN, "user:u1", "item:gone"), 'no item "gone"'),
        (lambda: edits.add_node(CHAIN, "user", "u1"), "already in this graph"),
        (lambda: edits.add_node(CHAIN, "user", "  "), "A name needs"),
        (lambda: edits.rename_node(CHAIN, "item:i1", "i2"), "already in this graph"),
        (lambda: edits.from_lines("a: x\nb y"), "Line 2 should name one user"),
        (lambda: edits.from_lines("Ana: Alien, Star Wars: A New Hope, Heat"), "Is Star Wars: A"),
        (lambda: edits.from_lines("Ana: Dal Ben: Laksa"), "second colon"),
        (lambda: edits.from_lines("a, b: x"), "Line 1 names 2 users"),
        (lambda: edits.from_lines("Ana: Dal\nBen: Ana"), "Ana is a user"),
        (lambda: edits.from_lines("a: " + ",".join(map(str, range(200)))), "up to 200 nodes"),
        (lambda: edits.from_lines("a: " + "x" * 500_000), "characters"),
    ],
)
def test_refusals_give_the_reason(edit, reason):
    with pytest.raises(InputError, match=reason):
        edit()


def test_several_users_may_share_a_line():
    assert edits.from_lines("u1:i1,i2  u2:i2,i3  u3:i3,i4").digest == CHAIN.digest
    assert edits.from_lines("u1:i1,i2 u2:i2,i3\tu3:i3,i4").digest == CHAIN.digest
    assert edits.from_lines("u1: i1, i2  u2: i2, i3  u3: i3, i4").digest == CHAIN.digest


def test_nodes_added_one_by_one_spread_over_the_picture():
    graph, places = edits.from_lines(""), {}
    for number in range(10):
        graph = edits.add_node(graph, ("user", "item")[number % 2], str(number))
        places = layout(graph, range(number + 1), places)
    points = np.array(list(places.values()))
    assert pdist(points / ROOM).min() > 1.2
    assert 400 < np.ptp(points[:, 0]) < 900


def test_numbers_may_name_a_user_and_an_item():
    graph = edits.from_lines("1: 1, 2\n2: 1")
    assert (graph.n_users, graph.n_items, graph.n_edges) == (2, 2, 3)


@given(st.dictionaries(names, st.lists(names, max_size=3), max_size=4), st.lists(names, max_size=2))
def test_lines_read_back_unchanged(histories, lone_items):
    pairs = [(user, item) for user, items in histories.items() for item in items]
    users, items = [user for user, _ in pairs], [item for _, item in pairs]
    graph = Graph.from_pairs(users, items, also_users=histories, also_items=lone_items)
    assert edits.from_lines(edits.to_lines(graph), graph).digest == graph.digest


def test_undo_and_redo():
    past = History("a").then("b").then("c")
    assert past.undo().undo().undo().present == "a"
    assert past.undo().undo().redo().redo().redo().present == "c"
    assert past.undo().then("d").redo() == History("d", ("a", "b"))
