import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from explorer.graph.graph import Graph
from explorer.graph.split import hold_out, split_graph
from explorer.kernels.ranking import NO_ITEM
from explorer.recommenders.base import Recommender
from explorer.training.metrics import Evaluation, evaluate, evaluate_popularity, gini
from tests.training.auc import auc

TRAIN = Graph.from_histories({"a": ["k"], "b": ["k"], "everything": list("pqwxyz")})


def scored(test, lists):
    held = hold_out(TRAIN, Graph.from_histories(test))
    rows = [[NO_ITEM if item == "-" else TRAIN.item_index(item) for item in row] for row in lists]
    return Evaluation(held, held.users, np.array(rows), len(lists[0]))


class Table(Recommender):
    def __init__(self, graph, scores):
        super().__init__(graph, None, torch.device("cpu"))
        self.scorer = lambda: lambda users: scores[users]


@pytest.mark.parametrize(
    ("test", "lists", "recall", "ndcg"),
    [
        ({"a": "xy"}, ["xpq"], 0.5, 0.6131),
        ({"a": "xy"}, ["xpy"], 1, 0.9197),
        ({"a": "wxyz"}, ["wx"], 0.5, 1),
        ({"a": "x", "b": "y"}, ["x", "-"], 0.5, 0.5),
        ({"a": "x", "stranger": "y"}, ["x", "p"], 0.5, 0.5),
        ({"a": ["x", "unseen"]}, ["xp"], 0.5, 0.6131),
    ],
)
def test_recall_and_ndcg_worked_by_hand(test, lists, recall, ndcg):
    result = scored(test, lists)
    assert (result.recall, result.ndcg) == pytest.approx((recall, ndcg), abs=1e-4)
    assert result.summary()["users"] == len(test)


def test_equal_scores_are_at_chance_even_where_ids_follow_popularity():
    random = np.random.default_rng(0)
    items = np.minimum(random.geometric(0.01, 9000), 400)
    split = split_graph(Graph.from_pairs(random.integers(0, 900, 9000), items))
    flat = Table(split.train, torch.zeros(split.train.matrix.shape))
    assert evaluate(flat, split.test).recall < 0.09
    assert evaluate_popularity(split.train, split.test).recall > 0.15
    assert auc(flat, split.test) == 0.5


def test_a_new_user_is_scored_on_the_list_that_they_would_get():
    held = hold_out(TRAIN, Graph.from_histories({"a": "x", "stranger": "k"}))
    summary = evaluate(Table(TRAIN, torch.eye(7)[[1, 1, 1]]), held, n=1).summary()
    found = [summary[f"{kind}recall@1"] for kind in ("", "returning_", "new_")]
    assert found == [0.5, 0, 1]


def test_auc_matches_scikit_learn():
    scores = torch.tensor([9, 1, 2, 2, 2, 3, 0.0]).expand(3, -1)  # k, p, q, w, x, y, z
    held = hold_out(TRAIN, Graph.from_histories({"a": "xy"}))
    expected = roc_auc_score([0, 0, 0, 1, 1, 0], scores[0, 1:])
    assert auc(Table(TRAIN, scores), held) == pytest.approx(expected)


def test_gini_is_half_the_relative_mean_difference():
    exposure = np.array([0, 7, 1, 1, 30])
    expected = np.abs(exposure[:, None] - exposure).mean() / exposure.mean() / 2
    assert gini(exposure) == pytest.approx(expected)
