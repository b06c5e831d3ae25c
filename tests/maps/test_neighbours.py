import numpy as np
from sklearn.neighbors import NearestNeighbors

from explorer.datasets.generator import generate
from explorer.maps.neighbours import nearest, tsne_map, with_nodes
from explorer.maps.projection import embedding_map


def test_neighbours_are_by_cosine_in_all_dimensions():
    vectors = np.random.default_rng(0).normal(size=(50, 9))
    distances, expected = NearestNeighbors(metric="cosine").fit(vectors).kneighbors()
    found, cosines = nearest(vectors, vectors[7], 5, leave_out=7)
    assert found.tolist() == expected[7].tolist()
    assert np.allclose(cosines, 1 - distances[7])


def test_tsne_keeps_groups_together_and_an_added_node_joins_its_own():
    random = np.random.default_rng(0)
    groups = np.arange(121) % 6
    vectors = np.eye(6)[groups] + random.normal(0, 0.03, (121, 6))
    users, items = vectors[:60], vectors[60:]
    flat = tsne_map(embedding_map(generate(60, 60).graph, users, items), users, items)
    more = with_nodes(flat, users, items, [3], [60])
    assert np.array_equal(more.points[:-1], flat.points)
    closest = NearestNeighbors(n_neighbors=1).fit(more.points).kneighbors()[1][:, 0]
    assert (groups[closest] == groups).all()
