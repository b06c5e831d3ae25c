import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from explorer.graph.examples import example
from explorer.kernels import propagation
from explorer.kernels.locality import by_locality
from explorer.kernels.propagation import Adjacency, Embeddings, Nodes

CPU = torch.device("cpu")


def dense(weights):
    users, items = weights.shape
    whole = torch.zeros(users + items, users + items)
    whole[:users, users:] = torch.tensor(weights.toarray())
    return whole + whole.T


@given(
    seed=st.integers(0, 99),
    users=st.integers(1, 9),
    items=st.integers(1, 9),
    coefficients=st.lists(st.sampled_from([0.0, 0.25, 1.0, -0.5]), min_size=1, max_size=5),
    some_rows=st.booleans(),
)
def test_values_and_gradients_match_the_dense_polynomial(
    seed, users, items, coefficients, some_rows
):
    random = np.random.default_rng(seed)
    weights = sparse.random_array((users, items), density=0.4, format="csr", rng=random)
    start = torch.tensor(random.normal(size=(users + items, 3)), dtype=torch.float32)
    start.requires_grad_()
    powers = (torch.linalg.matrix_power(dense(weights), k) for k in range(5))
    expected = sum(c * power @ start for c, power in zip(coefficients, powers, strict=False))
    at = None
    if some_rows:
        at = Nodes(*(torch.tensor(random.permutation(n)[: n // 2 + 1]) for n in (users, items)))
        expected = expected[torch.cat([at.users, at.items + users])]

    halves = Embeddings(start[:users], start[users:])
    found = torch.cat(Adjacency(weights, CPU).polynomial(halves, coefficients, at))

    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    probe = torch.tensor(random.normal(size=found.shape), dtype=torch.float32)
    gradients = [torch.autograd.grad(result, start, probe)[0] for result in (found, expected)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_chain_worked_by_hand():
    chain = example("chain")
    adjacency = Adjacency(chain.normalised, CPU)
    start = layer = Embeddings(torch.ones(3, 1), torch.ones(4, 1))
    firsts = []
    for _ in range(3):
        layer = adjacency.step(layer)
        firsts.append(layer.users[0].item())
    assert firsts == pytest.approx([1.2071, 1, 1.1553], abs=1e-4)
    assert adjacency.polynomial(start, (0.5, 0.5)).users[0] == pytest.approx(1.1036, abs=1e-4)


def test_new_weights_reach_both_directions():
    weights = sparse.random_array((5, 7), density=0.5, format="csr", rng=0)
    other = weights.copy()
    other.data = np.arange(1.0, other.nnz + 1)
    adjacency = Adjacency(weights, CPU).reweighted(torch.tensor(other.data).float())
    found = adjacency.step(Embeddings(*torch.eye(12).split([5, 7])))
    torch.testing.assert_close(torch.cat(found), dense(other))


@pytest.mark.parametrize("some_rows", [False, True])
@pytest.mark.parametrize("layers", [2, 3, 4])
def test_renumbering_changes_no_bit(monkeypatch, some_rows, layers):
    weights = sparse.random_array((700, 900), density=0.01, format="csr", rng=0)
    start = torch.randn(1600, 4, generator=torch.Generator().manual_seed(0)).requires_grad_()
    at = Nodes(torch.arange(0, 700, 7), torch.arange(3, 900, 11)) if some_rows else None
    adjacency, results = Adjacency(weights, CPU), []
    for least in (start.nbytes, 0):
        monkeypatch.setattr(propagation, "_RENUMBER_AT_ROWS", least)
        monkeypatch.setattr(propagation, "_RENUMBER_ALL_ROWS", least)
        halves = Embeddings(start[:700], start[700:])
        found = torch.cat(adjacency.polynomial(halves, range(1, layers + 2), at))
        results.append((found, torch.autograd.grad(found.square().sum(), start)))
        assert bool(adjacency._renumbered) == (not least)
    torch.testing.assert_close(*results, atol=0, rtol=0)


def test_renumbering_brings_a_community_together():
    random = np.random.default_rng(0)
    users, items = random.integers(0, 8, 1500), random.integers(0, 8, 2000)
    edges = (users[:, None] == items) & (random.random((1500, 2000)) < 0.05)
    adjacency = Adjacency(sparse.csr_array(edges / 15), CPU)
    numbering = by_locality((adjacency.to_users, adjacency.to_items))
    for community, order in zip((users, items), numbering.nodes, strict=True):
        assert sorted(order.tolist()) == list(range(len(community)))
        assert (np.diff(community[order]) == 0).mean() > 0.9
