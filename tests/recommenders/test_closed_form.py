"""Popularity, the neighbour models and EASE, against their definitions."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from explorer.datasets.load import load
from explorer.errors import InputError
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.kernels.ranking import score_rows
from explorer.recommenders.builtin import ease
from explorer.recommenders.shared import knn
from explorer.runs.make import train
from explorer.runs.storage import open_run, save_run
from tests.recommenders.formulas import CLUB, R, untrained


def scores(model):
    return score_rows(model.scorer(), torch.arange(model.graph.n_users))


def cosines(rows):
    return (normalize(rows) @ normalize(rows).T).fill_diagonal_(0)


def test_with_every_neighbour_kept_each_is_one_product():
    torch.testing.assert_close(scores(untrained("popularity")), R.sum(0).expand_as(R))
    torch.testing.assert_close(scores(untrained("userknn")), cosines(R) @ R)
    torch.testing.assert_close(scores(untrained("itemknn")), R @ cosines(R.T))
    centred = (R - R.mean(0)) @ normalize(cosines(R.T), p=1).T + R.mean(0)
    torch.testing.assert_close(scores(untrained("itemknn", centred=True)), centred)


@pytest.mark.parametrize("name", ["userknn", "itemknn"])
def test_only_the_nearest_are_kept_however_the_work_is_cut(name, monkeypatch):
    monkeypatch.setattr(knn, "_PRODUCTS_AT_ONCE", 500)
    graph = example("noise")
    edges = torch.tensor(graph.matrix.toarray())
    expected = cosines(edges if name == "userknn" else edges.T)
    kept = torch.tensor(untrained(name, graph, neighbours=4).similarity().toarray())
    assert (kept > 0).sum(1).max() == 4
    torch.testing.assert_close(kept.topk(4).values, expected.topk(4).values)
    torch.testing.assert_close(kept[kept > 0], expected[kept > 0])


def test_a_new_user_is_compared_with_every_user():
    history = torch.tensor([0, 3, 4])
    row = torch.zeros(CLUB.n_items).index_fill(0, history, 1)
    expected = normalize(R) @ normalize(row, dim=0) @ R
    torch.testing.assert_close(untrained("userknn").score_history(history), expected)


@pytest.mark.parametrize("few_users", [0, 99], ids=["over the items", "over the users"])
def test_each_column_of_ease_is_a_ridge_regression_on_the_other_items(monkeypatch, few_users):
    monkeypatch.setattr(ease, "_FEW_USERS", few_users)
    monkeypatch.setattr(ease, "_ROWS_AT_ONCE", 3)
    model = untrained("ease", penalty=2.0)
    weights = torch.stack([model.score_history(item[None]) for item in torch.arange(CLUB.n_items)])
    for item in range(CLUB.n_items):
        others = R.clone().index_fill(1, torch.tensor(item), 0)
        gram = others.T @ others + 2 * torch.eye(CLUB.n_items)
        torch.testing.assert_close(weights[:, item], gram.inverse() @ others.T @ R[:, item])
    torch.testing.assert_close(scores(model), R @ weights)


def test_ease_with_few_users_keeps_less_but_opens_a_run_that_kept_all(monkeypatch, tmp_path):
    graph = CLUB.from_histories({"a": "uvw", "b": "wxy", "c": "uyz"})
    small = train(graph, "ease").model
    with monkeypatch.context() as patch:
        patch.setattr(ease, "_FEW_USERS", 0)
        save_run(train(graph, "ease"), tmp_path)
    opened = open_run(tmp_path).model
    assert (small.weights.shape, opened.weights.shape) == ((3, 6), (6, 6))
    torch.testing.assert_close(scores(small), scores(opened))


def test_ease_refuses_a_catalogue_past_its_limit():
    items = np.arange(ease.MOST_ITEMS + 1)
    with pytest.raises(InputError, match="up to 20,000 items, and this graph has 20,001"):
        train(Graph.from_pairs(items % 50, items), "ease", device="cpu")


@pytest.mark.parametrize(("gigabytes", "fits"), [(79, True), (24, False)])
def test_ease_on_a_card_takes_as_many_items_as_its_memory_holds(monkeypatch, gigabytes, fits):
    card = SimpleNamespace(name="A card", total_memory=gigabytes << 30)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
    items = np.arange(41_000)
    reason = ease.EASE.why_too_large(Graph.from_pairs(items % 50, items), torch.device("cuda"))
    assert reason is None if fits else "on the A card it takes up to 35,000 items" in reason


def test_an_ease_run_from_a_larger_machine_opens(monkeypatch, tmp_path):
    run = train(CLUB, "ease")
    monkeypatch.setattr(ease, "MOST_ITEMS", 3)
    opened = open_run(save_run(run, tmp_path / "run"), "cpu")
    assert torch.equal(opened.model.weights, run.model.weights.cpu())


def test_ease_on_books_matches_an_independent_figure(real_data):
    graph, test = (load(real_data / "books" / name).graph for name in ("train.csv", "test.csv"))
    found = train(graph, "ease", test=test, penalty=100.0).record.test
    assert (found["recall@20"], found["ndcg@20"]) == pytest.approx((0.3084, 0.3153), abs=2e-4)
