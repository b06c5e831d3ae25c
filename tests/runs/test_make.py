from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import torch

from explorer.errors import InputError, Note
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.kernels import ranking
from explorer.kernels.strategy import CPU
from explorer.runs.make import train
from explorer.runs.serving import recommend
from tests.training.auc import auc

NOISE = example("noise")


@pytest.mark.parametrize("seed", range(5))
def test_ana_is_offered_green_curry_then_laksa(seed):
    run = train(example("supper-club"), seed=seed)
    assert recommend(run, "Ana", 2)["item"].tolist() == ["Green curry", "Laksa"]
    assert run.record.test is None
    assert "under 500 edges" in run.record.notes[0]


def test_noise_stays_at_chance():
    run = train(NOISE, refit=False)
    assert run.record.test["recall@20"] == pytest.approx(20 / NOISE.n_items, abs=0.07)
    assert auc(run.model, run.split.test) == pytest.approx(0.5, abs=0.07)


def test_scores_come_from_training_edges_and_lists_from_all_edges():
    scored, refitted = (train(NOISE, steps=5, refit=refit, device="cpu") for refit in (False, True))
    assert scored.record.test == refitted.record.test
    assert scored.model.graph.n_edges < refitted.model.graph.n_edges == NOISE.n_edges
    assert recommend(scored, top=NOISE.n_items).merge(NOISE.pairs()).empty


def test_the_test_file_steers_nothing():
    tests = [Graph.from_pairs(NOISE.user_ids[:50], NOISE.item_ids[n : n + 50]) for n in (0, 60)]
    first, second = (train(NOISE, test=test, steps=5, device="cpu") for test in tests)
    assert torch.equal(first.model.item_vectors, second.model.item_vectors)
    assert first.model.graph is NOISE
    with pytest.raises(InputError, match="no pair that is not also"):
        train(NOISE, test=NOISE)


def test_strangers_in_a_test_file_get_a_new_users_list():
    run = train(example("chain"), test=Graph.from_histories({"x": ["i1"], "y": ["new"]}))
    assert (run.record.test["recall@20"], run.record.test["users"]) == (0.5, 2)
    assert "without a training edge: 2" in run.record.notes[0]


def test_short_catalogues_give_short_lists():
    run = train(Graph.from_histories({"a": "x", "all": "xyz", "none": ""}))
    lists = recommend(run, top=20)
    assert sorted(lists.query("user == 'a'")["item"]) == ["y", "z"]
    assert "all" not in set(lists["user"])
    cold = lists.query("user == 'none'")
    assert (cold["item"].iloc[0], set(cold["basis"])) == ("x", {"popularity"})
    assert np.isfinite(lists["score"]).all()


def test_a_new_user_is_served_from_their_items():
    run = train(example("supper-club"))
    lists = recommend(run, history=["Brownies", "Scones"], top=2)
    assert set(lists["item"]) == {"Banana bread", "Pancakes"}
    assert set(lists["basis"]) == {"history"}
    assert recommend(run, history=[], top=1).iloc[0][["item", "basis"]].tolist() == [
        "Pancakes",
        "popularity",
    ]
    with pytest.warns(Note, match='"Toast"'):
        recommend(run, history=["Toast"])


def test_scoring_reports_the_share_of_users_that_is_done(monkeypatch):
    monkeypatch.setattr(ranking, "strategy", lambda _: replace(CPU, scores_at_once=1))  # 64 users
    shares = []
    run = train(NOISE, steps=1, refit=False, device="cpu", scoring=shares.append)
    users = run.record.test["users"]
    assert len(shares) > 1
    assert shares == [first / users for first in range(0, users, 64)]


def test_a_stop_leaves_only_a_slow_scoring_unfinished(monkeypatch):
    stop = Event()
    stop.set()
    assert train(NOISE, stop=stop).record.test is not None
    monkeypatch.setattr("explorer.runs.make.SECONDS_AFTER_STOP", 0)
    record = train(NOISE, stop=stop).record
    assert record.test is None
    assert "stopped before the test edges were scored" in record.notes[-1]
    assert train(NOISE, steps=1, stop=Event()).record.test is not None
