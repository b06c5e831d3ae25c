import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from explorer.datasets.examples import example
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


def test_balancing_the_threads_changes_no_product(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    weights = sparse.csr_array(np.tri(400, dtype=np.float32)[::-1])
    rows = Adjacency(weights, CPU).to_users
    assert rows.spare_rows
    torch.testing.assert_close(rows @ torch.eye(400), torch.tensor(weights.toarray()))
