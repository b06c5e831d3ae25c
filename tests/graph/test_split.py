import numpy as np
import pandas as pd
import pytest
from pytest import approx

from explorer.datasets.load import load
from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.split import TEST, TRAIN, VALIDATION, hold_out, split_graph, why_not_split
from explorer.runs.make import train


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


def orders(users=200, each=5, size=4, days=100):
    """Orders of bundles that have nothing to do with each other, on random days."""
    rng = np.random.default_rng(0)
    rows = [
        (user, f"{bundle}-{line}", pd.Timestamp("2024-01-01 09:00") + pd.Timedelta(days=day))
        for user in range(users)
        for bundle, day in zip(
            rng.choice(80, each, replace=False), rng.choice(days, each, replace=False), strict=True
        )
        for line in range(size)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "date"])


@pytest.mark.parametrize("kind", ["auto", "time", "date", "2024-03-20"])
@pytest.mark.parametrize("each", [2, 5])
def test_an_order_is_never_cut_apart(kind, each):
    graph = load(orders(each=each)).graph
    split = split_graph(graph, kind)
    table = graph.edge_table().assign(part=split.parts)
    assert table.groupby(["user", "time"])["part"].nunique().max() == 1
    assert table.sort_values("time").groupby("user")["part"].is_monotonic_increasing.all()
    assert set(split.parts) == {TRAIN, VALIDATION, TEST}


def test_independent_bundles_cannot_be_foreseen():
    graph = load(orders()).graph
    assert train(graph, "ease", refit=False).record.test["recall@20"] < 0.15
    assert train(graph, "ease", split="random", refit=False).record.test["recall@20"] > 0.9


def test_users_of_one_moment_keep_their_edges():
    once = orders(users=50, each=1).assign(user=lambda rows: rows["user"] + 1000)
    graph = load(pd.concat([orders(), once])).graph
    split = split_graph(graph, "time")
    assert not split.parts[graph.user_ids[graph.users].str.len() == 4].any()
    assert split.notes[0].startswith("50 users had all their edges at one moment")


def test_too_few_moments_give_a_random_split_and_say_why():
    graph = ladder(np.zeros_like)
    first, again, other = (split_graph(graph, "time", seed) for seed in (0, 0, 1))
    assert first.digest == again.digest != other.digest
    assert first.kind == "random"
    assert "Only 0 of 40 users" in first.notes[0]


def test_auto_cuts_at_a_date_unless_too_few_users_return():
    rows = orders(users=400)
    split = split_graph(load(rows).graph)
    assert (split.kind, split.notes) == ("date", ())
    assert split.shares["test"] == (rows["date"] >= split.dates[1]).mean() == approx(0.1, abs=0.01)
    assert split_graph(split.data, split.dates[1]).digest == split.digest
    rows["date"] += pd.to_timedelta(rows["user"] * 100, "D")  # each comes after the last has left
    split = split_graph(load(rows).graph)
    assert split.kind == "time"
    assert "too few to score" in split.notes[0]


@pytest.mark.parametrize("kind", ["date", "time"])
def test_repeats_after_the_cut_are_invisible_before_it(kind):
    rows = orders().assign(quantity=2, rating=3)
    again = rows.assign(date=pd.Timestamp("2025-01-01"), rating=5)
    plain, repeated = (split_graph(load(r).graph, kind) for r in (rows, pd.concat([rows, again])))
    assert repeated.data.counts.min() == 2
    assert repeated.train.digest == plain.train.digest


def test_a_day_is_refused_with_its_reason():
    graph = load(orders()).graph
    with pytest.raises(InputError, match="run from 2024-01-01 09:00 to 2024-04-09"):
        split_graph(graph, "2030-01-01")
    with pytest.raises(InputError, match="Unknown split"):
        split_graph(graph, "2024-02-30")
    with pytest.raises(InputError, match="not calendar dates"):
        split_graph(ladder(lambda items: items), "2024-02-01")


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
    assert held.totals.tolist() == [2, 0, 1]
    assert held.targets.pairs().to_numpy().tolist() == [["a", "y"], ["stranger", "x"]]
