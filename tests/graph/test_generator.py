import numpy as np
import pytest

from explorer.errors import InputError
from explorer.graph import generator
from explorer.graph.examples import EXAMPLES, example, planted
from explorer.graph.generator import generate
from explorer.graph.graph import Graph


@pytest.fixture(params=[10**9, 0], ids=["from all cells", "taste by taste"])
def either_sampler(request, monkeypatch):
    monkeypatch.setattr(generator, "_MOST_DENSE_CELLS", request.param)


def test_edges_follow_popularity_times_liking(either_sampler):
    truth = generate(4000, 300, 0.01, tastes=3)
    graph, chances = truth.graph, truth.liking() * truth.popularity
    expected = chances / chances.sum(axis=1, keepdims=True) * graph.user_degrees[:, None]
    same_taste = truth.user_tastes.argmax(1)[:, None] == truth.item_tastes.argmax(1)
    assert graph.n_edges == pytest.approx(12_000, rel=0.002)
    assert same_taste[graph.users, graph.items].sum() == pytest.approx(
        expected[same_taste].sum(), rel=0.03
    )
    assert np.corrcoef(graph.item_degrees, expected.sum(axis=0))[0, 1] > 0.97


def test_the_seed_decides_the_graph(either_sampler):
    assert generate(seed=1).graph.digest == generate(seed=1).graph.digest
    assert generate(seed=1).graph.digest != generate(seed=2).graph.digest


def test_ids_are_numbered_as_a_reader_would_number_them():
    graph = generate(30, 12, 0.9).graph
    again = Graph.from_pairs(*graph.pairs().values.T)
    assert again.user_ids.equals(graph.user_ids) and again.item_ids.equals(graph.item_ids)


def test_at_full_density_every_user_still_lacks_an_item():
    assert generate(5, 4, 1).graph.user_degrees.tolist() == [3] * 5


@pytest.mark.parametrize("bad", [{"users": 0}, {"density": 0}, {"tastes": 0}, {"skew": -1}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(InputError):
        generate(**bad)


def test_the_examples_have_their_stated_sizes():
    graphs = {name: example(name) for name in EXAMPLES}
    assert {name: (g.n_users, g.n_items, g.n_edges) for name, g in graphs.items()} == {
        "dinner-party": (16, 16, 36),
        "supper-club": (8, 10, 25),
        "chain": (3, 4, 6),
        "taste-broker": (3, 4, 8),
        "southern-women": (18, 14, 89),
        "noise": (120, 200, 1200),
        "recipes": (2000, 600, 12_000),
        "podcasts": (601, 289, 3267),
    }


def test_cooks_choose_dishes_near_their_planted_spice():
    truth = planted("recipes")
    graph, spice = truth.graph, truth.taste_names.index("Spice")
    eaten = graph.matrix @ graph.item_table["spice"].to_numpy() / graph.user_degrees
    assert np.corrcoef(eaten, truth.user_tastes[:, spice])[0, 1] > 0.7
    assert 0 <= truth.liking().min() < truth.liking().max() <= 1
