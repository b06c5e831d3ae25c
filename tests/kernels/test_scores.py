"""Pair scores, tiles, unit rows and the sampled softmax, against dense formulas and autograd."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from explorer.kernels.dense import orthonormalised, row_products
from explorer.kernels.norms import unit_rows
from explorer.kernels.pairs import pair_scores
from explorer.kernels.propagation import Embeddings
from explorer.kernels.sampling import Edges
from explorer.kernels.softmax import sampled_logsumexp
from explorer.kernels.tiles import Tiles
from tests.kernels.strategies import BOTH, computing_as

sizes = st.integers(1, 14)


def vectors(*counts):
    generator = torch.Generator().manual_seed(sum(counts))
    return [torch.randn(count, 5, generator=generator).requires_grad_() for count in counts]


def assert_same_with_gradients(found, expected, inputs):
    torch.testing.assert_close(found, expected)
    probe = torch.randn(found.shape, generator=torch.Generator().manual_seed(0)) * found.isfinite()
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, probe) for y in (found, expected)))


@given(sizes, sizes, sizes)
def test_pair_scores_with_repeated_items(users, items, width):
    queries, table = inputs = vectors(users, items)
    chosen = torch.randint(items, (users, width), generator=torch.Generator().manual_seed(width))
    expected = (queries @ table.T).gather(1, chosen)
    assert_same_with_gradients(pair_scores(queries, table, chosen), expected, inputs)


@given(sizes, sizes, sizes)
def test_tiles_score_their_negatives_and_mask_own_items(users, items, width):
    matrix = sparse.random_array((users, items), density=0.3, format="csr", rng=width)
    tiles = Tiles(Edges(matrix, torch.device("cpu")), width, torch.Generator().manual_seed(width))
    inputs = vectors(users, items)
    scores = (inputs[0] @ inputs[1].T).masked_fill(torch.tensor(matrix.toarray() > 0), -torch.inf)
    expected = scores.gather(1, tiles.negatives())
    assert_same_with_gradients(tiles.scores(Embeddings(*inputs)), expected, inputs)


def test_every_user_meets_every_item_equally_often():
    edges = Edges(sparse.csr_array(np.eye(7, 11)), torch.device("cpu"))
    generator, met = torch.Generator().manual_seed(0), torch.zeros(7, 11)
    for _ in range(2000):
        met.scatter_add_(1, Tiles(edges, 3, generator).negatives(), torch.ones(7, 3))
    assert (met / 2000 - 3 / 11).abs().max() < 0.04


def test_unit_rows():
    (rows,) = inputs = vectors(6)
    assert_same_with_gradients(unit_rows(rows), rows / rows.norm(dim=1, keepdim=True), inputs)
    assert not unit_rows(torch.zeros(1, 3)).any()


@pytest.mark.parametrize("how", BOTH)
@pytest.mark.parametrize(("bfloat16", "error"), [(False, 1e-5), (True, 0.02)])
def test_sampled_logsumexp(how, bfloat16, error):
    users, items = inputs = [unit_rows(rows) for rows in vectors(1000, 80)]
    generator = torch.Generator().manual_seed(0)
    order, weights = torch.randperm(1000, generator=generator), torch.arange(1000.0)
    samples = torch.randint(80, (3, 300), generator=generator)
    expected = sum(
        weights[block] @ (9 * users[block] @ items[sample].T).logsumexp(1)
        for block, sample in zip(order.split(334), samples, strict=True)
    )
    with torch.no_grad(), computing_as(replace(how, bfloat16=bfloat16)):
        value, gradient = sampled_logsumexp(Embeddings(*inputs), order, samples, weights, 9)
    exact = expected, *torch.autograd.grad(expected, inputs)
    for found, wanted in zip((value, *gradient), exact, strict=True):
        assert (found - wanted).norm() < error * wanted.norm()


@pytest.mark.parametrize("rows, count", [(5, 3), (3000, 1), (3001, 70), (9000, 0)])
def test_row_products_are_a_matrix_product(rows, count):
    generator = torch.Generator().manual_seed(0)
    table, few = (torch.randn(48, size, generator=generator).T for size in (rows, count))
    exact = table.double() @ few.double().T
    torch.testing.assert_close(row_products(table, few), exact.float(), atol=1e-4, rtol=0)


def test_orthonormalising_twice_keeps_the_span_even_of_dependent_columns():
    generator = torch.Generator().manual_seed(0)
    independent = torch.randn(500, 6, generator=generator) * torch.logspace(0, -2.5, 6)
    table = independent @ torch.randn(6, 9, generator=generator)
    basis, exact = orthonormalised(orthonormalised(table)), torch.linalg.qr(independent).Q
    torch.testing.assert_close(basis @ (basis.T @ exact), exact, atol=2e-3, rtol=0)
