"""NCF and NGCF, against dense formulas and plain autograd."""

from dataclasses import replace

import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, leaky_relu, normalize

from explorer.kernels.noise import random_rows
from explorer.kernels.strategy import CPU
from explorer.recommenders.builtin import ncf
from explorer.runs.make import train
from tests.recommenders.formulas import (
    CLUB,
    R,
    affine,
    assert_different,
    assert_same,
    gradients,
    normalised,
    untrained,
)

SWITCHES = ("transforms", "activation", "self_terms", "joined")


def neumf(model, tower=True):
    width = model.settings.dimensions
    users = model.user_vectors[:, None].expand(*R.shape, -1)
    items = model.item_vectors[None].expand(*R.shape, -1)
    first = torch.cat([model.from_user.weight, model.from_item.weight])
    hidden = torch.cat([users[..., width:], items[..., width:]], 2) @ first
    hidden = (hidden + affine(model.from_user, torch.zeros(len(first) // 2))).relu()
    for layer in model.tower:
        hidden = affine(layer, hidden).relu()
    products = affine(model.of_products, users[..., :width] * items[..., :width])
    return (products + tower * affine(model.of_tower, hidden))[..., 0]


def test_ncf_scores_pairs_and_whole_rows_by_its_formula(monkeypatch):
    monkeypatch.setattr(ncf, "strategy", lambda _: replace(CPU, floats_at_once=400))
    model, users = untrained("ncf"), torch.arange(CLUB.n_users)
    assert [layer.weight.shape for layer in model.tower] == [(16, 8), (8, 4)]
    assert_same(model, model(users, torch.arange(CLUB.n_items).expand(R.shape)), neumf(model))
    torch.testing.assert_close(model.scorer()(users), neumf(model), atol=1e-4, rtol=1e-4)


def test_ncf_lowers_cross_entropy_with_four_negatives_a_positive_through_its_tower():
    chosen = {"penalty": 0.0, "batch_size": 6, "positives": 2}
    model, batch = untrained("ncf", **chosen), untrained("ncf", **chosen).batches.draw(tiles=False)
    pairs = batch.users[:, None], torch.cat([batch.positives, batch.negatives], 1)
    assert R[pairs].mean() == 1 / 5
    expected, without = (
        binary_cross_entropy_with_logits(neumf(model, tower)[pairs], R[pairs]) for tower in (1, 0)
    )
    assert_different(gradients(model, expected)[0], gradients(model, without)[0])
    assert_same(model, model.loss(0), expected)


def test_ngcf_follows_its_formula():
    model = untrained("ngcf")
    layers = [torch.cat(model.start)]
    for first, second in zip(model.of_sums, model.of_products, strict=True):
        own, messages = layers[-1], normalised() @ layers[-1]
        summed = (messages + own) @ first.weight + (messages * own) @ second.weight
        layers.append(leaky_relu(summed, 0.2))
    expected = torch.cat([layers[0], *map(normalize, layers[1:])], 1)
    assert_same(model, torch.cat(model()), expected)
    assert model.parameter_count() == (CLUB.n_users + CLUB.n_items) * 8 + 3 * 2 * 8 * 8


@pytest.mark.parametrize("change", [{name: False} for name in SWITCHES] + [{"dropout": 0}], ids=str)
def test_each_of_ngcfs_parts_changes_the_gradients(change):
    whole, reduced = untrained("ngcf").train(), untrained("ngcf", **change).train()
    reduced.load_state_dict(whole.state_dict(), strict=False)
    assert_different(*(gradients(model, model.loss(0))[0] for model in (whole, reduced)))


def test_with_every_part_off_ngcf_trains_to_lightgcns_vectors():
    shared = {"steps": 20, "learning_rate": 0.02, "penalty": 0.01, "user_exponent": 0.0}
    bare = train(CLUB, "ngcf", dropout=0.0, **dict.fromkeys(SWITCHES, False), **shared).model
    light = train(CLUB, "lightgcn", **shared).model
    torch.testing.assert_close(bare.embeddings(), light.embeddings(), atol=1e-4, rtol=1e-3)
    assert bare.parameter_count() == light.parameter_count()


@pytest.mark.parametrize("height", [3000, 20_000])
def test_random_rows_are_uniform_whether_drawn_or_picked(height):
    rows = random_rows(torch.empty(height, 16), torch.Generator().manual_seed(0), lambda u: u)
    assert rows.shape == (height, 16) and len(rows.unique(dim=0)) >= 3000
    assert (rows < 0.1).float().mean() == pytest.approx(0.1, abs=0.01)
