"""Dense stand-ins for the tests of the models' formulas."""

import torch

from explorer.graph.examples import example
from explorer.recommenders.registry import MODELS
from explorer.training.recipes import settings_for

CLUB = example("supper-club")
R = torch.tensor(CLUB.matrix.toarray())
USERS = CLUB.n_users


def untrained(name, graph=CLUB, **chosen):
    """With every weight random, so that no start at 0 or 1 hides a term."""
    model = MODELS[name](graph, settings_for(graph, name, **chosen), torch.device("cpu")).eval()
    model.prepare()
    generator = torch.Generator().manual_seed(1)
    for weights in model.parameters():
        if weights.requires_grad:
            weights.data += torch.randn(weights.shape, generator=generator)
    return model


def normalised(edges=R):
    """Ã, over users and then items."""
    whole = torch.block_diag(edges, edges.T).roll(len(edges), 1)
    scale = whole.sum(1).pow(-0.5).nan_to_num(posinf=0)
    return scale[:, None] * whole * scale


def affine(dense, rows):
    bias = 0 if dense.stored_bias is None else dense.stored_bias * dense._rate
    return rows @ dense.weight + bias


def gradients(model, value):
    return torch.autograd.grad(
        value, list(model.parameters()), retain_graph=True, materialize_grads=True
    )


def assert_same(model, found, expected):
    """The same values, and the same gradients of a random mix of them."""
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    mix = torch.randn(found.shape, generator=torch.Generator().manual_seed(2))
    both = (gradients(model, (each * mix).sum()) for each in (found, expected))
    torch.testing.assert_close(*both, atol=1e-4, rtol=1e-3)


def assert_different(first, second):
    assert (first - second).norm() > 1e-3 * first.norm()
