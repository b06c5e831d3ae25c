"""The first example must need layers by its structure, whatever the seed."""

import numpy as np

import explorer
from explorer.explanation.hidden import found_in_first_places
from explorer.explanation.layers import Probe

PARTY = explorer.load("dinner-party")


def test_every_guest_has_two_hidden_likes_that_three_hops_reach():
    graph, hidden = PARTY.graph, PARTY.test.pairs()
    edges = graph.matrix.toarray()
    pairs = graph.user_ids.get_indexer(hidden["user"]), graph.item_ids.get_indexer(hidden["item"])
    assert (np.bincount(pairs[0]) == 2).all()
    assert not edges[pairs].any()
    assert (edges @ edges.T @ edges)[pairs].all()


def test_layers_turn_wrong_answers_into_right_ones():
    hidden = set(PARTY.test.pairs().itertuples(index=False, name=None))
    shares = {0: [], 3: []}
    for seed in range(12):
        for layers, found in shares.items():
            run = explorer.train(PARTY.graph, layers=layers, seed=seed)
            lists = [
                (user, item)
                for user in PARTY.graph.user_ids
                for item in explorer.recommend(run, user, 2)["item"]
            ]
            found.append(np.mean([pair in hidden for pair in lists]))
    assert found_in_first_places(Probe(run.model), PARTY.test) == (found[-1] * 32, 32)
    assert np.mean(shares[3]) >= 0.85
    assert np.mean(shares[3]) - np.mean(shares[0]) >= 0.35
