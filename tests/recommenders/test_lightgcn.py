"""LightGCN's whole loss and its explanations, against dense formulas and plain autograd."""

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize, softplus

from explorer.graph.examples import example
from explorer.kernels.tiles import Tiles
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.recommenders.shared.losses import bpr
from explorer.training.recipes import settings_for

CLUB = example("supper-club")
R = torch.tensor(CLUB.matrix.toarray())


def untrained(**chosen):
    return LightGCN(CLUB, settings_for(CLUB, start_scale=1.0, **chosen), torch.device("cpu"))


def dense_final(model, exponent=0.5):
    weights = R / (R.sum(1, keepdim=True) * R.sum(0)) ** exponent
    layers = [tuple(model.start)]
    for _ in range(model.settings.layers):
        layers.append((weights @ layers[-1][1], weights.T @ layers[-1][0]))
    return [torch.stack(side).mean(0) for side in zip(*layers, strict=True)]


def assert_same_gradients(model, found, expected):
    gradients = [torch.autograd.grad(loss, tuple(model.start)) for loss in (found, expected)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("exponent", [0, 0.5, 0.8])
def test_final_vectors(exponent):
    model = untrained(degree_exponent=exponent)
    torch.testing.assert_close(list(model.embeddings()), dense_final(model, exponent))


@pytest.mark.parametrize("layers", [0, 1, 3])
def test_the_papers_step_has_exact_gradients(layers):
    chosen = {"recipe": "paper", "batch_size": 5, "layers": layers, "penalty": 0.3}
    model, batch = untrained(**chosen), untrained(**chosen).draw_batch(0)
    u, i, j = batch.users, batch.positives[:, 0], batch.negatives[:, 0]
    assert R[u, i].all() and not R[u, j].any()
    users, items = dense_final(model)
    rows = torch.cat([model.user_vectors[u], model.item_vectors[i], model.item_vectors[j]])
    expected = softplus((users[u] * (items[j] - items[i])).sum(1)).mean()
    expected = expected + 0.3 / (2 * 5) * rows.square().sum()
    found = model.loss(0)
    torch.testing.assert_close(found, expected)
    assert_same_gradients(model, found, expected)


def test_with_every_item_as_a_negative_the_large_step_is_bpr_over_all_unseen_items():
    chosen = {"negatives": CLUB.n_items, "penalty": 0.0, "user_exponent": 0.0}
    model, batch = untrained(**chosen), untrained(**chosen).draw_batch(0)
    assert isinstance(batch.negatives, Tiles)
    users, items = dense_final(model)
    scores = users @ items.T
    expected = sum(
        softplus(row[own == 0] - row[positives, None]).mean() / CLUB.n_users
        for row, own, positives in zip(scores, R, batch.positives, strict=True)
    )
    found = model.loss(0)
    torch.testing.assert_close(found, expected)
    assert_same_gradients(model, found, expected)


def test_the_softmax_loss(monkeypatch):
    model, sample = untrained(recipe="softmax"), torch.tensor([0, 3, 3, 7])
    monkeypatch.setattr(model.batches.negative_items, "draw", lambda *_: sample[None])
    settings = model.settings
    users, items = map(normalize, dense_final(model))
    logits = users @ items.T / settings.temperature
    per_user = settings.repulsion * logits[:, sample].logsumexp(1) - (logits * R).sum(1) / R.sum(1)
    expected = normalize(R.sum(1) ** settings.user_exponent, p=1, dim=0) @ per_user
    found = model.loss(0)
    torch.testing.assert_close(found, expected)
    assert_same_gradients(model, found, expected)


@pytest.mark.parametrize(
    ("margin", "value", "slope"), [(0, 0.6931, -0.5), (1, 0.3133, -0.2689), (-200, 200, -1)]
)
def test_bpr_worked_by_hand(margin, value, slope):
    positive = torch.tensor([[margin / 2]], requires_grad=True)
    loss = bpr(positive, torch.tensor([[-margin / 2]]), torch.ones(1, 1))
    loss.backward()
    assert (loss.item(), positive.grad.item()) == pytest.approx((value, slope), abs=1e-4)


def test_the_penalty_does_not_depend_on_the_depth():
    models = [untrained(layers=layers, penalty=0.1) for layers in (1, 3)]
    shallow, deep = (model.penalty(model.start, model.draw_batch(0)) for model in models)
    assert shallow == deep > 0
    assert not torch.allclose(*(model.embeddings().users for model in models))


def test_the_history_and_the_users_own_term_sum_to_the_score():
    model = untrained()
    users, items = dense_final(model)
    own = model.user_vectors[2] @ items[5] / 4
    torch.testing.assert_close(model.history_shares(2, 5).sum() + own, users[2] @ items[5])


def test_a_smoothed_start_spans_the_graphs_smoothest_directions():
    graph = example("southern-women")
    settings = settings_for(graph, start="smoothed", dimensions=2)
    model = LightGCN(graph, settings, torch.device("cpu"))
    model.prepare()
    smoothest = normalize(torch.tensor(np.linalg.svd(graph.normalised.toarray())[0][:, :2]).float())
    found = normalize(model.user_vectors.detach())
    torch.testing.assert_close(found @ found.T, smoothest @ smoothest.T, atol=0.15, rtol=0)
