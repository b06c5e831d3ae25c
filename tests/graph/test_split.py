import numpy as np
import pytest

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.split import TEST, TRAIN, VALIDATION, hold_out, split_graph, why_not_split


def ladder(times=None):
    """User d has d items, for d from 1 to 40."""
    users = np.repeat(np.arange(1, 41), np.arange(1, 41))
    items = np.concatenate([np.arange(degree) for degree in range(1, 41)])
    return Graph.from_pairs(users, items, times(items) if times else None)


@pytest.mark.parametrize(
    ("user", "counts"), [(1, [1, 0, 0]), (2, [2, 0, 0]), (3, [1, 1, 1]), (40, [32, 4, 4])]
)
def test_each_user_is_cut_80_10_10(user, counts):
    graph = ladder()
    parts = split_graph(graph).parts[graph.users == graph.user_index(user)]
    assert np.bincount(parts, minlength=3).tolist() == counts


def test_the_newest_edges_are_held_out_where_there_are_times():
    graph = ladder(lambda items: -items)
    parts = split_graph(graph).parts[graph.users == graph.user_index(10)]
    assert parts.tolist() == [TEST, VALIDATION] + [TRAIN] * 8


def test_equal_times_are_cut_in_seeded_random_order():
    graph = ladder(np.zeros_like)
    first, again, other = (split_graph(graph, "time", seed).digest for seed in (0, 0, 1))
    assert first == again != other


def test_a_cut_at_a_date_lets_no_later_edge_into_training():
    graph = ladder(lambda items: items)
    split = split_graph(graph, "date")
    spans = [graph.times[split.parts == part] for part in (TRAIN, VALIDATION, TEST)]
    assert spans[0].max() < spans[1].min() <= spans[1].max() < spans[2].min()
    with pytest.raises(InputError, match="too few distinct"):
        split_graph(ladder(np.zeros_like), "date")
    with pytest.raises(InputError, match="needs a time column"):
        split_graph(ladder(), "date")


def test_held_out_edges_are_not_in_training_and_validation_is_masked_in_the_test():
    split = split_graph(ladder())
    for held in (split.validation, split.test):
        assert held.targets.n_edges
        assert (held.targets.matrix * split.train.normalised).nnz == 0
    validation = split.validation.targets.matrix
    assert (validation * split.test.known.matrix).nnz == validation.nnz


def test_small_graphs_are_not_split_and_say_why():
    small, thin = Graph.from_pairs([*"aab"], [*"xyx"]), Graph.from_pairs(range(600), range(600))
    assert split_graph(small) is split_graph(thin) is None
    assert "under 500 edges" in why_not_split(small)
    assert "No user has 3" in why_not_split(thin)


def test_what_training_never_saw_is_counted():
    train = Graph.from_histories({"a": ["x"], "b": ["y"]})
    held = hold_out(train, Graph.from_histories({"a": ["x", "y", "new"], "stranger": ["x"]}))
    assert (held.cold_users, held.cold_items, held.already_known) == (1, 1, 1)
    assert held.totals.tolist() == [2, 0]
    assert held.targets.pairs().to_numpy().tolist() == [["a", "y"]]
