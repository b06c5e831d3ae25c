import numpy as np
import torch
from sklearn.neighbors import NearestNeighbors

from explorer.kernels.norms import unit_rows
from explorer.maps.neighbours import all_nearest, best_of, nearest, search_blocks
from tests.maps.islands import islands, nearest_rows, overlap


def test_neighbours_are_by_cosine_in_all_dimensions():
    vectors = np.random.default_rng(0).normal(size=(50, 9))
    distances, expected = NearestNeighbors(metric="cosine").fit(vectors).kneighbors()
    found, cosines = nearest(vectors, vectors[7], 5, leave_out=7)
    assert found.tolist() == expected[7].tolist()
    assert np.allclose(cosines, 1 - distances[7])
    assert all_nearest(unit_rows(torch.tensor(vectors)), 5).tolist() == expected.tolist()


def test_searches_of_blocks_close_in_on_the_exact_lists_without_repeats():
    unit, generator = unit_rows(islands(items=2111)[1].items), torch.Generator().manual_seed(0)
    exact, known, shares = nearest_rows(unit, metric="cosine"), None, []
    for _ in range(8):
        known = search_blocks(unit, 10, 256, known, generator)
        shares.append(overlap(exact, known))
        assert all(len({row, *found}) == 11 for row, found in enumerate(known.tolist()))
    assert shares == sorted(shares) and shares[0] < 0.9 < shares[-1]


def test_a_users_best_among_some_items_skips_those_offered_twice():
    users, items = torch.tensor([[1.0]]), torch.tensor([[5.0], [9.0], [7.0], [1.0]])
    assert best_of(users, items, 2).tolist() == [[1, 2]]
    assert best_of(users, items, 2, torch.tensor([[2, 3, 2, 0]])).tolist() == [[2, 0]]
