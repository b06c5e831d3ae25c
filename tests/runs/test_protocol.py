"""A score belongs to a model, and the same inputs give the same run everywhere."""

import numpy as np
import pandas as pd
import pytest
import torch

import explorer
from explorer.comparison.schedule import Training
from explorer.errors import InputError
from explorer.graph.generator import generate
from explorer.graph.split import VALIDATION, Split, split_graph
from explorer.progress import Progress
from explorer.runs.library import describe
from explorer.runs.make import refitted
from explorer.runs.storage import read_manifest
from explorer.training.metrics import evaluate, halves

QUICK = {"steps": 30, "device": "cpu"}
PLAIN = generate(300, 120, 0.08).graph


@pytest.fixture(scope="module")
def dated():
    days = np.random.default_rng(0).integers(0, 300, PLAIN.n_edges)
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    return explorer.load(PLAIN.pairs().assign(time=times)).graph


@pytest.fixture(scope="module")
def compared(dated):
    return explorer.compare(dated, layers=[1, 2], **QUICK)


def test_on_dated_data_the_scored_lists_are_those_of_the_kept_weights(compared, tmp_path):
    assert compared.split.kind == "date"
    for result in compared.results.values():
        run, scored = result.run, result.repeats[0].test
        for kept in (run, explorer.open_run(explorer.save_run(run, tmp_path / result.title))):
            again = evaluate(kept.model, kept.held_out)
            assert np.array_equal(again.lists, scored.lists)
            assert kept.record.test["recall@20"] == again.recall


def test_edges_that_a_model_has_seen_cannot_score_it(compared):
    run = compared.depths[1].run
    again = refitted(run)
    assert again.held_out is None
    for model, seen in ((run.model, run.split.validation), (again.model, run.split.test)):
        with pytest.raises(InputError, match="trained on those edges"):
            evaluate(model, seen)


def test_a_refit_is_another_run_that_shows_its_parents_score_as_such(compared, tmp_path):
    run = compared.depths[1].run
    again = refitted(run)
    assert (again.record.parent, again.record.test) == (run.record.id, run.record.test)
    assert again.record.id != run.record.id and again.test_lists is None
    assert "Before the refit, test Recall@20" in repr(again) and "efit" not in repr(run)
    assert "before the refit" in describe(read_manifest(explorer.save_run(again, tmp_path)))


def test_train_and_compare_make_the_same_run_and_reuse_it(compared, dated):
    own, swept = explorer.train(dated, layers=2, refit=False, **QUICK), compared.depths[2].run
    assert (own.record.inputs, own.settings) == (swept.record.inputs, swept.settings)
    torch.testing.assert_close(own.model.user_vectors, swept.model.user_vectors, atol=0.01, rtol=0)

    heard = []
    others = [explorer.train(dated, layers=1, refit=False, **QUICK | {"steps": 3}), refitted(own)]
    progress = Progress(lambda _, __, news: heard.append(news))
    found = explorer.compare(dated, layers=[1, 2], runs=[own, *others], progress=progress, **QUICK)
    trained = {news.candidate for news in heard if isinstance(news, Training)}
    assert found.depths[2].run is own
    assert {each.layers for each in trained if each.model == "lightgcn"} == {0, 1}


def test_the_users_who_compare_models_steer_no_choice(dated):
    """Most of their validation edges are dropped. Only the score that compares may move."""
    split = split_graph(dated)
    choosing, comparing = halves(split.validation)
    assert not set(choosing.users) & set(comparing.users)
    assert len(choosing.users) + len(comparing.users) == len(split.validation.users)

    theirs = (split.parts == VALIDATION) & np.isin(dated.users, comparing.users)
    is_first = np.r_[True, np.diff(dated.users[theirs]) > 0]
    kept = np.ones(dated.n_edges, bool)
    kept[np.flatnonzero(theirs)[~is_first]] = False
    fewer = Split(dated.keep_edges(kept), split.parts[kept], split.kind, 0, cuts=split.cuts)
    one, other = (
        explorer.train(each.data, "blend", split=each, refit=False, patterns=16, **QUICK)
        for each in (split, fewer)
    )
    assert len(one.record.chosen) > 5
    assert (one.settings, one.record.checks) == (other.settings, other.record.checks)
    assert one.record.validation != other.record.validation
