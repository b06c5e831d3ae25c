import numpy as np
import pytest
import torch
from scipy import sparse

from explorer.kernels.sampling import Edges, Weighted

CPU = torch.device("cpu")
OWN = np.array([[1, 1, 0, 0, 0, 1], [0, 0, 0, 0, 0, 1], [1, 1, 1, 0, 1, 1], [0, 1, 0, 1, 0, 0]])


@pytest.mark.parametrize(
    ("draw", "allowed"), [(Edges.own_items, OWN), (Edges.other_items, 1 - OWN)]
)
def test_draws_are_uniform_over_exactly_the_allowed_items(draw, allowed):
    users = torch.arange(4).repeat_interleave(3000)
    drawn = draw(Edges(sparse.csr_array(OWN), CPU), users, 2, torch.Generator().manual_seed(0))
    shares = np.array([np.bincount(row, minlength=6) / 6000 for row in drawn.view(4, -1)])
    assert ((shares > 0) == allowed).all()
    assert shares == pytest.approx(allowed / allowed.sum(1, keepdims=True), abs=0.02)


def test_contains():
    found = Edges(sparse.csr_array(OWN), CPU).contains(torch.arange(4)[:, None], torch.arange(6))
    assert (found.numpy() == OWN).all()


def test_weighted_draws_follow_the_weights():
    drawn = Weighted(np.array([0, 1, 0, 3, 0]), CPU).draw((9000,), torch.Generator().manual_seed(0))
    assert set(drawn.tolist()) == {1, 3}
    assert (drawn == 3).float().mean() == pytest.approx(0.75, abs=0.02)
