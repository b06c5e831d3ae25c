import numpy as np
import pytest

from explorer.errors import InputError
from explorer.graph.graph import Graph


def test_repeated_pairs_merge_and_keep_the_earliest_time():
    graph = Graph.from_pairs(["a", "a", "a"], ["x", "y", "x"], np.array([9, 5, 2]))
    assert graph.pairs().to_numpy().tolist() == [["a", "x"], ["a", "y"]]
    assert graph.times.tolist() == [2, 5]


def test_a_user_and_an_item_with_one_id_are_two_nodes():
    graph = Graph.from_pairs([1, 1, 2], [1, 2, 1])
    assert (graph.n_users + graph.n_items, graph.n_edges) == (4, 3)


def test_ids_are_text_as_written_apart_from_surrounding_spaces():
    ids = ["007", "7", "NA", "1e5", "1234567890123456789", "1234567890123456788"]
    graph = Graph.from_pairs(["a"] * 7, [*ids, " 7 "])
    assert sorted(graph.item_ids) == sorted(ids)
    with pytest.raises(InputError, match='no item "07"'):
        graph.item_index("07")


def test_numbering_ignores_the_order_of_rows():
    users, items = ["u10", "u2", "b", "u2"], ["x", "y", "x", "z"]
    graph = Graph.from_pairs(users, items)
    assert list(graph.user_ids) == ["b", "u2", "u10"]
    assert graph.digest == Graph.from_pairs(users[::-1], items[::-1]).digest
    assert graph.digest != Graph.from_pairs(users, items[::-1]).digest


def test_the_chains_edge_weights():
    chain = Graph.from_histories({"u1": ["i1", "i2"], "u2": ["i2", "i3"], "u3": ["i3", "i4"]})
    assert chain.normalised.data == pytest.approx([0.7071, 0.5, 0.5, 0.5, 0.5, 0.7071], abs=1e-4)
