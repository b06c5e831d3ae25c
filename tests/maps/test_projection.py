import numpy as np
import pytest
from sklearn.decomposition import PCA

from explorer.datasets.examples import example
from explorer.graph.graph import Graph
from explorer.maps.projection import MOST_ITEMS, MOST_USERS, embedding_map


def vectors(graph, width=6, seed=0):
    random, spreads = np.random.default_rng(seed), np.arange(width, 0, -1)
    return [random.normal(size=(n, width)) * spreads for n in (graph.n_users, graph.n_items)]


def test_the_map_is_scikit_learns_pca():
    graph = example("supper-club")
    users, items = vectors(graph)
    pca = PCA(2)
    expected = pca.fit_transform(np.vstack([users, items]))
    flat = embedding_map(graph, users, items)
    assert np.abs(flat.points) == pytest.approx(np.abs(expected))
    assert flat.variance == pytest.approx(pca.explained_variance_ratio_.sum())


@pytest.mark.parametrize("seed", range(4))
def test_turned_or_mirrored_vectors_give_the_same_aligned_map(seed):
    graph = example("recipes")
    users, items = vectors(graph)
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(6, 6))).Q
    first = embedding_map(graph, users, items)
    second = embedding_map(graph, users @ turn, items @ turn, previous=first)
    assert second.points == pytest.approx(first.points)


def test_alignment_follows_ids_when_an_edit_renumbers_the_nodes():
    graph = Graph.from_histories({"b": ["x", "y"], "c": ["y", "z"]})
    edited = Graph.from_histories({"a": ["x"], "b": ["x", "y"], "c": ["y", "z"]})
    users, items = vectors(graph)
    first = embedding_map(graph, users, items)
    centre = np.vstack([users, items]).mean(0)
    second = embedding_map(edited, -np.vstack([centre, users]), -items, previous=first)
    assert second.points[1:] == pytest.approx(first.points)


def test_a_large_graph_is_sampled_and_a_selection_moves_no_other_point():
    graph = Graph.from_pairs(range(2000), range(2000))
    users, items = vectors(graph)
    flat = embedding_map(graph, users, items)
    assert (len(flat.users), len(flat.items)) == (MOST_USERS, MOST_ITEMS)
    extra = np.setdiff1d(range(2000), flat.users)[0]
    wider = embedding_map(graph, users, items, with_users=[extra])
    assert extra in wider.users
    assert wider.user_points[wider.users != extra] == pytest.approx(flat.user_points)


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("histories", [{}, {"a": []}, {"a": ["x"]}])
def test_tiny_graphs_and_equal_vectors_have_finite_maps(histories, width):
    graph = Graph.from_histories(histories)
    flat = embedding_map(graph, np.ones((graph.n_users, width)), np.ones((graph.n_items, width)))
    assert flat.points.shape == (graph.n_users + graph.n_items, 2)
    assert np.isfinite(flat.points).all()
