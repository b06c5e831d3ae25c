from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from explorer.errors import InputError
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import NO_ITEM, top_n, top_n_of_shared_scores
from tests.kernels.strategies import CPU, GPU, computing_as


def brute_force(scores, known, n, tie_order):
    lists = []
    for row, own in zip(scores, known, strict=True):
        ranked = tie_order[np.argsort(-row[tie_order], kind="stable")]
        lists.append(
            ([item for item in ranked if not own[item]] + [NO_ITEM] * n)[: min(n, len(row))]
        )
    return lists


@pytest.mark.parametrize("form", ["vectors", "rows", "columns"])
@given(
    seed=st.integers(0, 99), items=st.sampled_from([1, 3, 32, 33, 700, 5000]), n=st.integers(1, 25)
)
def test_lists_equal_a_stable_sort_even_with_many_ties(form, seed, items, n):
    random = np.random.default_rng(seed)
    # Small whole numbers, so that products are exact and equal scores abound.
    vectors = Embeddings(
        *(torch.tensor(random.integers(-3, 4, (c, 3))).float() for c in (9, items))
    )
    scores = vectors.users @ vectors.items.T
    known = random.random((9, items)) < random.random((9, 1))
    users, tie_order = random.permutation(9)[:7], random.permutation(items)
    scorer = {
        "vectors": vectors,
        "rows": lambda rows: scores[rows],
        "columns": lambda rows: scores[rows].T.contiguous().T,
    }[form]

    found = top_n(scorer, users, sparse.csr_array(known), n, tie_order, torch.device("cpu"))

    assert found.items.tolist() == brute_force(scores.numpy()[users], known[users], n, tie_order)
    offered = found.items != NO_ITEM
    assert (found.scores == scores.numpy()[users[:, None], found.items])[offered].all()


@given(seed=st.integers(0, 99), items=st.sampled_from([1, 3, 30, 700]), n=st.integers(0, 35))
def test_shared_scores_give_the_lists_of_a_stable_sort(seed, items, n):
    random = np.random.default_rng(seed)
    scores, known = random.integers(0, 5, items), random.random((9, items)) < random.random((9, 1))
    users, tie_order = random.integers(0, 9, seed % 8), random.permutation(items)

    found = top_n_of_shared_scores(scores, users, sparse.csr_array(known), n, tie_order)

    assert found.items.tolist() == brute_force([scores] * len(users), known[users], n, tie_order)
    assert (found.scores == np.where(found.items == NO_ITEM, -np.inf, scores[found.items])).all()


@pytest.mark.parametrize("how", [CPU, GPU, replace(CPU, bfloat16=True)])
@pytest.mark.parametrize("crowded", [False, True])
def test_many_blocks_of_users_with_long_and_short_item_vectors(how, crowded):
    """Whole numbers with more digits than bfloat16 has, whose products float32 holds exactly."""
    random = np.random.default_rng(0)
    users = random.integers(-300, 300, (900, 6))
    items = random.integers(-99, 100, (9000, 6)) * random.integers(1, 30, (9000, 1))
    if crowded:  # the best items differ by less than the rounding, or not at all
        items[:60] = 3000 + random.integers(-2, 3, (60, 6))
        items[:, 0] = np.abs(items[:, 0]) + 1
        users[:4] = [[0] * 6, [-1, 0, 0, 0, 0, 0], [1] * 6, [0, 1, 0, 0, 0, 0]]
    known = sparse.random_array((900, 9000), density=0.01, format="lil", rng=0)
    known[5, 7:] = 1
    vectors = Embeddings(torch.tensor(users).float(), torch.tensor(items).float())
    ties, done = random.permutation(9000), []

    with computing_as(how):
        found = top_n(
            vectors, np.arange(900), known.tocsr(), 20, ties, torch.device("cpu"), done.append
        )

    scores = np.where(known.toarray() > 0, -np.inf, users @ items.T)
    best = ties[np.argsort(-scores[:, ties], kind="stable")[:, :20]]
    scores = np.take_along_axis(scores, best, 1)
    assert (found.items == np.where(scores > -np.inf, best, NO_ITEM)).all()
    assert (found.scores == scores).all()
    assert done == sorted(done) and done[-1] < 1


@pytest.mark.parametrize("how", [CPU, GPU, replace(CPU, bfloat16=True)])
@pytest.mark.parametrize("nan", [torch.nan, -torch.nan])
def test_a_score_that_is_not_a_number_is_refused_on_every_path(how, nan):
    users, items = torch.ones(600, 2), torch.rand(9000, 2, generator=torch.Generator())
    items[77, 0] = nan
    asked = np.arange(600), sparse.csr_array((600, 9000)), 5, np.arange(9000)
    for scorer in (
        Embeddings(users, items),
        lambda rows: users[rows] @ items.T,
        lambda rows: (items @ users[rows].T).T,
    ):
        with computing_as(how), pytest.raises(InputError, match="NaN"):
            top_n(scorer, *asked, torch.device("cpu"))
    with pytest.raises(InputError, match="NaN"):
        top_n_of_shared_scores(items[:, 0].numpy(), *asked)
