import numpy as np
import pytest

from explorer.datasets.portrait import degree_histogram, most_popular, portray, rating_histogram
from explorer.graph.graph import Graph

ISLANDS = Graph.from_histories({"a": "vwx", "b": "x", "c": "x", "d": "yz", "e": ""})


def test_a_portrait_counted_by_hand():
    portrait = portray(ISLANDS)
    assert portrait.density == 7 / 25
    assert (portrait.components, portrait.largest_component_share) == (3, 0.6)
    assert portrait.head_share == pytest.approx(3 / 7)
    assert portrait.split is None and "under 500 edges" in portrait.why_no_split
    assert most_popular(ISLANDS, 1).values.tolist() == [["x", 3]]


def test_cold_users_of_a_published_test_set():
    test = Graph.from_histories({"a": "y", "b": "y", "e": "x", "stranger": "x"})
    assert portray(ISLANDS, test=test).split.cold_users == 2


def test_a_cut_at_one_date_leaves_newcomers_cold():
    edges = np.arange(1000)
    graph = Graph.from_pairs(edges // 10, edges % 37, edges)  # users arrive one after another
    assert portray(graph, "date").split.cold_users == 10
    assert portray(graph, "time").split.cold_users == 0


def test_histograms():
    assert degree_histogram(np.array([2, 2, 4])) == {"2": 2, "3": 0, "4": 1}
    assert degree_histogram(np.array([0, 3, 8, 15])) == {
        "0": 1,
        "1": 0,
        "2–3": 1,
        "4–7": 0,
        "8–15": 2,
    }
    assert rating_histogram(np.array([4.5, 1, 4.5, np.nan])) == {1: 1, 4.5: 2}
    assert list(rating_histogram(np.arange(210.0)).items())[:2] == [(0, 10), (10, 10)]
