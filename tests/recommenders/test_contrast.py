"""SGL, SimGCL and InfoNCE, against dense formulas and plain autograd."""

import math

import pytest
import torch
from torch.nn.functional import cross_entropy, normalize

from explorer.graph.examples import example
from explorer.recommenders.shared import contrast
from explorer.recommenders.shared.losses import info_nce
from tests.recommenders.formulas import (
    CLUB,
    USERS,
    R,
    assert_different,
    assert_same,
    gradients,
    normalised,
    untrained,
)


def seeded():
    return torch.Generator().manual_seed(0)


def plain_info_nce(first, second, temperature):
    logits = normalize(first) @ normalize(second).T / temperature
    return cross_entropy(logits, torch.arange(len(first)))


def test_two_logits_of_100_give_ln_2():
    rows = torch.ones(2, 1) * 2**0.5  # at the lowest temperature allowed
    loss = info_nce(rows, rows, torch.tensor([[0, 1]]), torch.ones(1, 2), 0.02)
    assert float(loss) == pytest.approx(math.log(2))


def test_info_nce_in_groups_weighs_each_node_by_its_count():
    first, second = (
        normalize(rows).requires_grad_() for rows in torch.randn(2, 8, 4, generator=seeded())
    )
    groups = torch.tensor([[5, 1, 3], [2, 7, 4], [6, 0, 0]])
    counts = torch.tensor([[1, 0.5, 0.2], [0.3, 1, 1], [0.7, 0.4, 0]])
    expected = 0
    for nodes, count in zip(groups, counts, strict=True):
        stands_for = (3 * count).repeat(3, 1).fill_diagonal_(1)
        logits = first[nodes] @ second[nodes].T / 0.2 + stands_for.log()
        expected += cross_entropy(logits, torch.arange(3), reduction="none") @ count / counts.sum()
    found = info_nce(first, second, groups, counts, 0.2)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(v, (first, second)) for v in (found, expected))
    )


@pytest.mark.parametrize("corruption", ["edges", "nodes", "walk"])
def test_an_sgl_view_is_lightgcn_on_corrupted_graphs_with_their_own_degrees(corruption):
    model = untrained("sgl", corruption=corruption, drop=0.3)
    masks = model.kept_edges(seeded())
    graphs = [torch.zeros_like(R).masked_scatter(R > 0, kept.float()) for kept in masks]
    assert len({graph.numpy().tobytes() for graph in graphs}) == (3 if corruption == "walk" else 1)
    survivors = graphs[0].any(1, keepdim=True) & graphs[0].any(0)
    assert torch.equal(graphs[0], R * survivors) == (corruption == "nodes")
    layers = [torch.cat(model.start)]
    for depth in range(3):
        layers.append(normalised(graphs[depth % len(graphs)]) @ layers[-1])
    view = model.view([model.renormalised(kept) for kept in masks])
    assert_same(model, torch.cat(view), torch.stack(layers).mean(0))


def test_sgl_drops_its_share_and_redraws_once_an_epoch():
    model = untrained("sgl", example("noise"), batch_size=300, positives=1, steps=8, drop=0.2)
    assert model.kept_edges(seeded())[0].float().mean() == pytest.approx(0.8, abs=0.04)
    views = [model.passes(step / 8)[1].users for step in range(5)]  # 1,200 edges: 4 steps an epoch
    assert [torch.equal(views[0], view) for view in views] == [True] * 4 + [False]


def test_simgcls_one_backward_pass_equals_three():
    model = untrained("simgcl", noise=0.3)
    generator = torch.Generator().set_state(model.generator.get_state())

    def dense_pass(noise):
        layers = [torch.cat(model.start)]
        for _ in range(3):
            layer = normalised() @ layers[-1]
            omega = torch.rand(layer.shape, generator=generator) if noise else layer
            layers.append(layer + noise * layer.sign() * normalize(omega.detach()))
        return torch.stack(layers[1:]).mean(0)

    expected = torch.stack([dense_pass(noise) for noise in (0, 0.3, 0.3)])
    assert_same(model, torch.stack([torch.cat(each) for each in model.passes(0)]), expected)


@pytest.mark.parametrize("name", ["sgl", "simgcl"])
@pytest.mark.parametrize("batch_size", [0, 6])
def test_the_second_task_takes_each_distinct_node_once_and_users_apart(name, batch_size):
    def model_with(weight):
        return untrained(name, contrast_weight=weight, batch_size=batch_size, positives=1)

    twin = model_with(0.5)
    batch = twin.draw_batch(0)
    first, second = (torch.cat(view) for view in twin.passes(0)[1:])
    items = batch.positives.unique() if batch_size else torch.arange(CLUB.n_items)
    tasks = sum(
        plain_info_nce(first[nodes], second[nodes], twin.settings.temperature)
        for nodes in (batch.users.unique(), USERS + items)
    )
    both, alone = (gradients(model, model.loss(0)) for model in map(model_with, (0.5, 0.0)))
    added = [whole - part for whole, part in zip(both, alone, strict=True)]
    torch.testing.assert_close(added, list(gradients(twin, 0.5 * tasks)))
    assert_different(both[0], alone[0])


@pytest.mark.parametrize(("name", "change"), [("sgl", {"drop": 0}), ("simgcl", {"noise": 0})])
def test_the_corruption_itself_changes_the_gradients(name, change):
    models = untrained(name), untrained(name, **change)
    assert_different(*(gradients(model, model.loss(0))[0] for model in models))


def test_groups_hold_every_node_once(monkeypatch):
    monkeypatch.setattr(contrast, "_GROUP", 3)
    model = untrained("sgl")
    for (nodes, counts), size in zip(model._groups(model.draw_batch(0)), R.shape, strict=True):
        assert nodes.shape[1] <= 3
        assert sorted(nodes[counts > 0].tolist()) == list(range(size))
