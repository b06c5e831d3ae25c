"""LightGCN over friendships and tags, against dense formulas and planted signals."""

import pickle
from threading import Event

import numpy as np
import pytest
import torch

import explorer
from explorer.errors import InputError
from explorer.explanation.layers import Probe, lightgcn_from, random_start, sums_to
from explorer.explanation.paths import path_in_words
from explorer.explanation.scores import explain, explain_score
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.graph.graph import Graph
from explorer.graph.nodes import node_count
from explorer.kernels.propagation import Nodes
from explorer.runs.make import train
from explorer.runs.storage import open_run, save_run
from explorer.testing import all_scores
from tests.graph.linked import with_random_links
from tests.kernels.strategies import CPU, GPU, computing_as

CLUB = with_random_links(example("supper-club"), friendships=6, tags=4)
ALPHAS = (0.1, 0.2, 0.3, 0.4)


def dense_adjacency(graph, beta, gamma):
    """From the pairs of ids, one entry at a time."""
    nodes = [("u", u) for u in graph.user_ids] + [("i", i) for i in graph.item_ids]
    nodes += [("t", tag) for tag in graph.links.tag_ids]
    total = torch.zeros(len(nodes), len(nodes), dtype=torch.float64)
    relations = [(graph.pairs(), "ui", 1), (graph.friend_pairs(), "uu", beta)]
    for pairs, (left, right), weight in [*relations, (graph.tag_pairs(), "it", gamma)]:
        ones = torch.zeros_like(total)
        for a, b in pairs.to_numpy():
            a, b = nodes.index((left, a)), nodes.index((right, b))
            ones[a, b] = ones[b, a] = 1
        scale = ones.sum(1).clamp(min=1) ** -0.5
        total += weight * scale[:, None] * ones * scale
    return total


@pytest.mark.parametrize("how", [CPU, GPU], ids=["cpu", "gpu"])
@pytest.mark.parametrize(("beta", "gamma"), [(0.5, 2), (1, 0), (0, 1)])
def test_vectors_and_gradients_match_the_dense_formula(beta, gamma, how):
    linked = CLUB.linked(beta, gamma)
    start = random_start(linked, 0)
    plain = torch.tensor(start, requires_grad=True)
    matrix = dense_adjacency(CLUB, beta, gamma)
    powers = sum(a * torch.linalg.matrix_power(matrix, k) for k, a in enumerate(ALPHAS))
    wanted = powers[: len(start), : len(start)] @ plain  # tags start at zero
    at = Nodes(torch.tensor([0, 3]), torch.tensor([1, 2, 5]))
    rows = torch.cat([at.users, at.items + CLUB.n_users])
    wanted[rows].sin().sum().backward()
    with computing_as(how):
        model = lightgcn_from(linked, start, ALPHAS)
        learns = torch.cat(model._learners)
        torch.testing.assert_close(
            torch.cat(model()).detach(),
            (powers[: len(start), : len(start)] @ (plain * learns)).float(),
        )
        torch.cat(model.linked.polynomial(model.start, ALPHAS, at)).sin().sum().backward()
    torch.testing.assert_close(torch.cat([half.grad for half in model.start]), plain.grad.float())
    assert (learns == 0).sum() == bool(beta) + bool(gamma)
    layers = Probe(model).layers_at(range(node_count(model.graph)))
    size = len(layers[0])
    np.testing.assert_allclose(layers[3], matrix[:size, :size].numpy() @ layers[2], atol=1e-5)


@pytest.fixture(scope="module")
def run():
    return train(CLUB, device="cpu", steps=20)


def test_weights_of_zero_give_the_bits_of_a_graph_without_links():
    plain = example("supper-club")
    linked = with_random_links(plain, newcomers=False)
    runs = train(plain, steps=5), train(linked, steps=5, friend_weight=0, tag_weight=0)
    assert torch.equal(*(all_scores(run.model) for run in runs))


def test_a_node_with_only_links_stays_at_zero_and_is_served(run):
    model, user, item = run.model, CLUB.user_index("newcomer"), CLUB.item_index("unheard")
    assert not model.user_vectors[user].any() and not model.item_vectors[item].any()
    table = explorer.recommend(run, "newcomer", 3)
    assert set(table["basis"]) == {"friends"}
    assert table["score"].tolist() == pytest.approx(all_scores(model)[user].topk(3).values.tolist())
    assert len(explorer.similar(run, "unheard", 2)) == 2
    friend = CLUB.user_index(CLUB.user_ids[0])
    weight = (CLUB.friend_counts[friend] * 1.0) ** -0.5
    torch.testing.assert_close(all_scores(model)[user], weight * all_scores(model)[friend])
    usual = train(CLUB, steps=1, newcomers="popularity")
    assert set(explorer.recommend(usual, "newcomer")["basis"]) == {"popularity"}


def test_a_linked_run_is_saved_whole(run, tmp_path):
    opened = open_run(save_run(run, tmp_path), "cpu")
    assert explorer.recommend(opened).equals(explorer.recommend(run))
    assert pickle.loads(pickle.dumps(run.data)).digest == CLUB.digest


@pytest.mark.parametrize("user", ["newcomer", CLUB.user_ids[0]])
@pytest.mark.parametrize("item", ["unheard", CLUB.item_ids[0]])
def test_splits_by_friend_and_by_tag_are_exact(run, user, item):
    why = explain(run, user, item)
    assert len(why.by_friend) == CLUB.friend_counts[CLUB.user_index(user)]
    for terms in why.splits().values():
        assert sums_to([share for _, share in terms], why.score)


def test_paths_name_the_links_that_they_take():
    graph = Graph.from_histories({"Ben": ["Ep 1"]})
    graph = graph.with_links(
        [("Ana", "Ben")], [("Ep 1", "Jazz"), ("Ep 2", "Jazz")], tag_kind="series"
    )
    start = np.array([[0], [1], [1], [0]])
    why = explain_score(Probe(lightgcn_from(graph.linked(1, 1), start, ALPHAS)), 0, 1)
    assert path_in_words(why.graph, why.paths[0]) == (
        "Ana is friends with Ben, who chose Ep 1, which has the series Jazz, as has Ep 2"
    )
    assert why.by_friend["Ben"] > 0 and why.by_tag["Jazz"] > 0


def test_a_model_that_passes_nothing_along_links_says_so():
    assert train(CLUB, "sgl", steps=1).settings.friend_weight == 0
    with pytest.raises(InputError, match="no messages along friendships"):
        train(CLUB, "sgl", friend_weight=1)


@pytest.fixture(scope="module")
def sparse():
    """Few edges, tags that name an item's taste, and friends drawn at random."""
    truth = generate(500, 400, 0.012, tastes=8)
    graph = with_random_links(truth.graph)
    return graph.with_links(
        tags=zip(truth.graph.item_ids, truth.item_tastes.argmax(1), strict=True)
    )


def test_validation_keeps_the_relation_that_tells_and_drops_the_other(sparse):
    run = train(sparse, dimensions=16, refit=False)
    assert run.settings.tag_weight > 0
    assert (run.settings.friend_weight, run.settings.newcomers) == (0, "popularity")
    assert {"tag_weight", "friend_weight", "newcomers"} <= set(run.record.chosen)
    without = train(sparse, dimensions=16, refit=False, tag_weight=0, friend_weight=0)
    assert run.record.test["recall@20"] > 1.1 * without.record.test["recall@20"]


def test_a_training_stopped_in_a_trial_keeps_that_trial(sparse):
    stop, seen = Event(), []

    def report(progress):
        if progress.step == 3:
            seen.append((progress.doing, all_scores(progress.model)))
            stop.set()

    run = train(sparse, dimensions=8, stop=stop, report=report)
    assert run.record.stopped and seen[0][0].startswith("Choosing tag weight")
    torch.testing.assert_close(all_scores(run.model), seen[0][1])
