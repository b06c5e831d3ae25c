"""Each way of computing the sparse product, and the sums built on it, against dense formulas."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from explorer.kernels import sparse as kernels
from explorer.kernels.sparse import SparseRows, library_product
from explorer.kernels.sums import sum_shares, take_rows
from tests.kernels.strategies import BOTH, GPU, computing_as

CPU = torch.device("cpu")


@pytest.mark.parametrize(("check", "interpreted"), [("arithmetic", "1"), ("compiles", "0")])
def test_the_triton_kernel_without_a_card(check, interpreted, missing, tmp_path):
    if not find_spec("triton"):
        missing("Triton is not installed")
    subprocess.run(
        [sys.executable, "-m", "tests.kernels.triton_checks", check],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TRITON_INTERPRET": interpreted, "TRITON_CACHE_DIR": str(tmp_path)},
        check=True,
    )


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_the_triton_kernel_on_a_card():
    from tests.kernels.triton_checks import arithmetic

    arithmetic("cuda")


@pytest.mark.parametrize("way", ["bags", "bags in pieces", "library"])
@given(lengths=st.lists(st.integers(0, 13), min_size=1, max_size=9), share=st.sampled_from([0, 2]))
def test_products_with_a_factor_and_an_addend(way, lengths, share):
    random = np.random.default_rng(sum(lengths))
    matrix = random.random((len(lengths), 13)) * (np.arange(13) < np.array(lengths)[:, None])
    rows = SparseRows.of(sparse.csr_array(matrix), CPU)
    dense, addend = (torch.tensor(random.random((n, 3))).float() for n in (13, len(lengths)))
    if way == "library":
        rows = replace(rows, kernel=partial(library_product, rows.starts))
    with pytest.MonkeyPatch.context() as patch, computing_as(GPU):
        if way == "bags in pieces":
            patch.setattr(kernels, "_WORTH_CUTTING", 0)
            patch.setattr(kernels, "_CUT", 4)
        found = rows.times(dense, 0.5, addend, share)
    torch.testing.assert_close(found, 0.5 * torch.tensor(matrix).float() @ dense + share * addend)


@pytest.mark.parametrize("direction", [1, -1])
def test_balancing_the_threads_changes_no_product(monkeypatch, direction):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    weights = np.tri(400, dtype=np.float32)[::direction].copy()
    rows = SparseRows.tuned(sparse.csr_array(weights), CPU)
    padded = rows.kernel.args[0]
    assert padded[len(padded) // 2] == pytest.approx(weights.sum() / 2, rel=0.05)
    torch.testing.assert_close(rows @ torch.eye(400), torch.tensor(weights))


@pytest.mark.parametrize("how", BOTH)
def test_rows_that_repeat_add_their_gradients(how):
    table, places = torch.zeros(4, 2, requires_grad=True), torch.tensor([3, 0, 3, 3])
    with computing_as(how):
        take_rows(table, places).backward(torch.arange(8.0).view(4, 2))
    assert table.grad.tolist() == [[2, 3], [0, 0], [0, 0], [10, 13]]


def test_shares_have_the_same_bits_in_any_order():
    generator = torch.Generator().manual_seed(0)
    places, shares = torch.arange(9999) % 3, torch.rand(9999, generator=generator) / 9999
    order = torch.randperm(9999, generator=generator)
    found = sum_shares(places, shares, 4)
    assert torch.equal(found, sum_shares(places[order], shares[order], 4))
    torch.testing.assert_close(found, torch.bincount(places, shares.double(), 4).float())
