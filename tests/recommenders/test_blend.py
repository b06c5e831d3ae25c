from functools import cache
from threading import Event

import numpy as np
import pandas as pd
import pytest
import torch

from explorer.comparison.advice import advice_of
from explorer.comparison.request import Sweep
from explorer.comparison.sweep import compare
from explorer.datasets.load import load
from explorer.errors import InputError
from explorer.explanation.figures.scores import history_figure
from explorer.explanation.scores import explain
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.graph.split import TEST
from explorer.recommenders.shared.sequences import transitions
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.storage import open_run, save_run
from explorer.testing import all_scores, planted
from explorer.training.metrics import Evaluation

QUICK = {"steps": 20, "dimensions": 16, "patterns": 16, "device": "cpu"}


@cache
def serials(users=300):
    """Each user watches a few series, episode by episode. Lately everyone has watched "hit"."""
    rng, rows = np.random.default_rng(0), []
    for user in range(users):
        starts = zip(rng.choice(12, 3, replace=False), rng.integers(0, 10, 3), strict=True)
        watched = [f"{series}-{first + n}" for series, first in starts for n in range(5)]
        days = np.sort(rng.choice(300, len(watched), replace=False))
        rows += [(user, item, day) for item, day in zip(watched, days, strict=True)]
        rows += [(user, "hit", rng.integers(200, 300))] * (user % 2)
    table = pd.DataFrame(rows, columns=["user", "item", "date"]).assign(rating=4)
    table["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table["date"], "D")
    return load(table).graph


@cache
def blend():
    return train(serials(), "blend", refit=False, **QUICK)


def recall(run):
    return run.record.test["recall@20"]


def test_the_filter_is_eases_solution_on_the_damped_graph():
    a, b, p, ridge, graph = 0.25, 0.5, -0.1, 3.0, example("supper-club")
    chosen = {"user_damping": a, "item_damping": b, "popularity": p, "ridge": ridge}
    found = all_scores(train(graph, "filter", device="cpu", **chosen).model).numpy()
    edges, degrees = graph.matrix.toarray().astype(float), graph.item_degrees
    damped = edges * graph.user_degrees[:, None] ** -a * degrees**-b
    gram = damped.T @ damped
    inverse = np.linalg.inv(gram / gram.diagonal().mean() + ridge * np.eye(len(gram)))
    weights = np.eye(len(gram)) - inverse / inverse.diagonal()
    expected = (edges * degrees**-b) @ weights * degrees ** (b + p)
    np.testing.assert_allclose(found[edges == 0], expected[edges == 0], atol=1e-4)


def test_with_no_patterns_the_filter_is_the_three_hop_walk():
    chosen = {"user_damping": 0.5, "item_damping": 0.5, "popularity": -0.5, "ridge": 1e6}
    graph = example("supper-club")
    found = all_scores(train(graph, "filter", patterns=0, device="cpu", **chosen).model)[0]
    curry, laksa = (found[graph.item_index(item)] for item in ("Green curry", "Laksa"))
    assert curry / laksa == pytest.approx(0.1304 / 0.1042, abs=2e-3)


def test_transitions_worked_by_hand():
    graph = Graph.from_pairs([*"aaabb"], [*"xyzxz"], np.array([1, 2, 3, 1, 2]))
    near, far = np.exp(-1 / 2), np.exp(-2 / 2)
    ahead = np.array([[0, near, far + near], [0, 0, near], [0, 0, 0]])
    both = ahead + 0.4 * ahead.T
    expected = both / (both.sum(1)[:, None] + 5) ** 0.5 / (both.sum(0) + 5) ** 0.25
    np.testing.assert_allclose(transitions(graph, 2).toarray(), expected, rtol=1e-5)


def test_trending_offers_what_sells_now():
    graph = Graph.from_pairs([*"abcdef"], [*"xxxxyy"], np.arange(6))
    assert recommend(train(graph, "trending"), history=[], top=1)["item"].tolist() == ["y"]
    with pytest.raises(InputError, match="needs a time column"):
        train(example("chain"), "trending")


@pytest.mark.parametrize("split", ["date", "time"])
def test_the_tested_model_is_up_to_date_and_has_seen_nothing_of_the_test(split, tmp_path):
    run = train(serials(), "trending", split=split, refit=False)
    data, is_test = run.data, run.split.parts == TEST
    by_hand = train(data.keep_edges(~is_test), "trending", test=data.keep_edges(is_test))
    assert run.record.test == by_hand.record.test
    assert run.model.graph is run.split.before_test
    opened = open_run(save_run(run, tmp_path / "run"))
    assert Evaluation(opened.split.test, opened.split.test.users, opened.test_lists).recall == (
        recall(run)
    )


def test_what_was_loaded_brings_its_split_and_its_test():
    run = train(load(serials(), split="2024-09-01"), "trending")
    assert run.split.dates[-1] == "2024-09-01"
    assert train(load("dinner-party"), "popularity").record.test
    with pytest.raises(InputError, match="Read the DataFrame with explorer"):
        train(serials().pairs())


def test_the_blend_finds_what_comes_next():
    lightgcn = train(serials(), refit=False, steps=20, dimensions=16, device="cpu")
    assert blend().record.test["ndcg@20"] > 1.5 * lightgcn.record.test["ndcg@20"]
    assert "next_weight" in blend().record.chosen
    for history, wanted in ((["1-4", "2-4"], "2-5"), (["2-4", "1-4"], "1-5")):
        assert wanted in recommend(blend(), history=history, top=2)["item"].tolist()
    assert recommend(blend(), history=[], top=1)["item"].tolist() == ["hit"]


def test_a_score_splits_by_signal_and_then_by_history():
    run = train(serials(), "blend", choose=(), **QUICK)
    best = recommend(run, "0", 1).iloc[0]
    why = explain(run, "0", best["item"])
    assert len(why.by_signal) == 6
    assert sum(why.by_signal.values()) == pytest.approx(best["score"], rel=1e-4)
    assert sum(why.by_history.values()) + why.own == pytest.approx(best["score"], rel=1e-4)
    for name in ("Filter", "What comes next", "Recent taste"):
        total = sum(why.by_signal_and_history[name].values())
        assert total == pytest.approx(why.by_signal[name], rel=1e-3)
    assert " · ★4 · 2024-" in history_figure(why)["data"][0]["hovertext"][0]


def test_what_it_chose_is_saved(tmp_path):
    opened = open_run(save_run(blend(), tmp_path / "run"), "cpu")
    assert opened.settings == blend().settings
    assert torch.equal(all_scores(opened.model), all_scores(blend().model))


def test_the_test_file_chooses_nothing():
    split = blend().split
    tests = [split.data.keep_edges(split.parts == part) for part in (1, 2)]
    one, other = (train(split.train, "blend", test=test, ridge=7, **QUICK) for test in tests)
    assert one.settings == other.settings
    assert one.model.graph.n_edges == split.train.n_edges
    assert one.settings.ridge == 7 and "ridge" not in one.record.chosen


def test_signals_without_data_are_dropped_and_few_users_keep_the_defaults():
    why = explain(train(planted(), "blend", **QUICK), "0u3", "0i0")
    assert list(why.by_signal) == ["LightGCN", "Filter"]
    few = train(serials(60), "blend", **QUICK)
    assert not few.record.chosen and "too few to choose by" in " ".join(few.record.notes)


@pytest.mark.parametrize("with_test", [False, True])
def test_stopping_while_it_chooses_leaves_a_run_that_serves(with_test, tmp_path):
    stop, split = Event(), blend().split

    def report(progress):
        if progress.phase == "finish" and progress.step:
            stop.set()

    graph, test = (split.train, split.data) if with_test else (split.data, None)
    run = train(graph, "blend", test=test, stop=stop, report=report, **QUICK)
    assert run.record.stopped and recall(run) > 0.2
    assert len(recommend(open_run(save_run(run, tmp_path / "run")), "0", 3)) == 3


def test_a_comparison_advises_the_blend_and_shows_why():
    found = compare(serials(), Sweep(layers=(1,), seeds=1, trials=1, steps=20, device="cpu"))
    advice = advice_of(found)
    assert advice.best.run.settings.model == "blend"
    assert list(advice.gains) == ["Trending", "EASE"] and advice.gains["EASE"].sign == 1
    rungs = {rung.title: rung for rung in advice.ladder}
    assert list(rungs) == ["No hops (K=0)", "+ hops (K=1)", "+ filter", "+ recency", "+ trend"]
    assert rungs["+ recency"].gain.sign == 1
    assert rungs["+ trend"].recall == advice.best.recall
