"""PinSage's walks, features, network, loss and negatives, against independent answers."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn.functional import normalize

from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.kernels.ranking import NO_ITEM
from explorer.recommenders.ranking import rank
from explorer.recommenders.shared.item_features import ItemFeatures
from explorer.recommenders.shared.losses import max_margin
from explorer.recommenders.shared.walks import Walks
from tests.recommenders.formulas import (
    CLUB,
    R,
    affine,
    assert_different,
    assert_same,
    gradients,
    untrained,
)

LETTERS = pd.DataFrame({"letters": CLUB.item_ids.str.len()}, CLUB.item_ids)
DESCRIBED = CLUB.with_item_table(LETTERS)


def visit_matrix(neighbours, visits):
    square = torch.zeros(len(visits), len(visits))
    return square.scatter_add(
        1, torch.as_tensor(neighbours).long(), torch.as_tensor(visits).float()
    )


def dense_items(model, visits):
    letters, logs = torch.tensor(LETTERS.to_numpy()).float(), R.sum(0).log1p()[:, None]
    rows = (letters - letters.mean()) / letters.std() @ model.feature_vectors
    rows = rows + logs / logs.max() * model.degree_vector + model.id_vectors
    for layer in model.convolutions:
        pooled = normalize(visits, p=1) @ affine(layer.message, rows).relu()
        rows = normalize(affine(layer.update, torch.cat([rows, pooled], 1)).relu())
    return affine(model.head.output, affine(model.head.hidden, rows).relu())


def test_visits_approach_those_expected_of_a_walk_with_restarts():
    ((_, items, visits),) = Walks(CLUB, 20_000, 3, 0.5, 0).ranked()
    move = normalize(R.T, p=1) @ normalize(R, p=1)
    at, expected = torch.eye(CLUB.n_items), 0
    for _ in range(3):
        expected += at @ move
        at = (at @ move + torch.eye(CLUB.n_items)) / 2
    found = visit_matrix(items, visits) / 20_000
    torch.testing.assert_close(found, expected.fill_diagonal_(0), atol=0.02, rtol=0)
    assert (np.diff(visits) <= 0).all()


def test_the_walks_that_are_shown_are_those_that_were_counted():
    model, item = untrained("pinsage", example("recipes"), walks=20), 300  # in the second block
    starts, users, ends = model.walks.from_item(item).reshape(-1, 3).T
    assert model.graph.matrix[users, starts].all() and model.graph.matrix[users, ends].all()
    counts = np.bincount(ends[ends != item], minlength=model.graph.n_items)
    assert model.visits[item].tolist() == sorted(counts, reverse=True)[:10]
    assert model.visits[item].tolist() == counts[model.neighbours[item]].tolist()


def test_the_network_follows_its_formula_and_needs_its_visit_counts():
    model = untrained("pinsage", DESCRIBED)
    visits = visit_matrix(model.neighbours, model.visits)
    expected, unweighted = dense_items(model, visits), dense_items(model, visits.sign())
    assert_different(*(gradients(model, each.sum())[0] for each in (expected, unweighted)))
    assert_same(model, model(model.inputs(), model.neighbours, model.visits), expected)


def test_the_pair_being_predicted_leaves_both_neighbourhoods():
    model = untrained("pinsage", neighbours=9)
    dal, masala, curry = map(CLUB.item_index, ("Dal", "Chana masala", "Green curry"))
    expected = visit_matrix(model.neighbours, model.visits)
    pairs = [dal, dal, masala, curry], [masala, curry, dal, dal]
    assert expected[pairs].all()
    expected[pairs] = 0
    left = model.visits_without(torch.tensor([[dal]]), torch.tensor([[masala, curry]]))
    assert torch.equal(visit_matrix(model.neighbours, left), expected)


def test_max_margin_against_plain_autograd():
    generator = torch.Generator().manual_seed(0)
    positive, negative = (torch.randn(4, n, generator=generator).requires_grad_() for n in (2, 5))
    weights = torch.rand(4, 2, generator=generator)
    expected = ((negative[:, None] - positive[:, :, None] + 0.3).relu().mean(2) * weights).sum()
    found = max_margin(positive, negative, weights, 0.3)
    torch.testing.assert_close(found, expected)
    both = (torch.autograd.grad(loss, (positive, negative)) for loss in (found, expected))
    torch.testing.assert_close(*both)


@pytest.mark.parametrize("sampler", ["pagerank", "curriculum"])
def test_hard_negatives_start_at_none_grow_and_are_never_the_users_own(sampler):
    graph = example("noise")
    model, users = untrained("pinsage", graph, sampler=sampler), torch.arange(graph.n_users)
    queries = model.batches.edges.own_items(users, 1, model.generator)
    assert model.negatives.hard(users, queries, 0) is None
    for progress, count in ((0.25, 1), (0.9, 4)):
        model.enter_stage(progress)
        hard = model.negatives.hard(users, queries, progress)
        assert hard.shape == (graph.n_users, count)
    rows, places = torch.nonzero(hard != NO_ITEM).T
    items = hard[rows, places]
    assert len(items) > hard.numel() / 2 and not graph.matrix.toarray()[rows, items].any()
    if sampler == "pagerank":  # reached by the walks, yet not among the pooled neighbours
        ((_, reached, visits),) = model.walks.ranked()
        assert visit_matrix(reached, visits)[queries[rows, 0], items].all()
        assert not visit_matrix(model.neighbours, model.visits)[queries[rows, 0], items].any()
    else:
        top = torch.tensor(rank(model, users.numpy(), graph.n_items // 4).items)
        assert (top[rows] == items[:, None]).any(1).all()


def test_a_user_is_the_mean_of_their_newest_items():
    graph = Graph.from_pairs(list("aaab"), list("xyzx"), np.array([3, 1, 2, 1]))
    users, items = untrained("pinsage", graph, recent=2).embeddings()
    torch.testing.assert_close(users, torch.stack([items[[0, 2]].mean(0), items[0]]))
    users, items = untrained(
        "pinsage", graph.with_edges(graph.users, graph.items), recent=2
    ).embeddings()
    torch.testing.assert_close(users[0], items.mean(0))


def test_ids_are_an_option_only_where_there_are_features():
    assert untrained("pinsage", DESCRIBED, ids=False).id_vectors is None
    assert untrained("pinsage", CLUB, ids=False).id_vectors is not None


def test_features_are_shared_words_shared_values_and_scaled_numbers():
    table = pd.DataFrame(
        {
            "title": ["Red Curry", "Green curry, red", None],
            "tags": ["hot|Thai", "thai", "sweet"],
            "price": [1.0, 3.0, np.inf],
            "constant": 5,
            "code": ["a", "b", "c"],
        }
    )
    features, half = ItemFeatures(table), 0.5**0.5
    assert (features.text_columns, features.number_columns) == (["title", "tags"], ["price"])
    expected = [[1, half, half, -half], [1, half, half, half], [0, 0, 0, 0]]
    np.testing.assert_allclose(features.of(table).toarray(), expected, rtol=1e-6)
    new = features.of(pd.DataFrame({"title": ["Unheard-of CURRY"], "price": [1e9]}))
    assert new.toarray().tolist() == [[0, 1, 0, 3]]
