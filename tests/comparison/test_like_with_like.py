"""Sentences compare like with like: the same number of guesses, the same links, real scores."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import explorer
from explorer.comparison.advice import advice_of
from explorer.comparison.outside import outside_rows
from explorer.comparison.people import user_table
from explorer.comparison.request import Candidate
from explorer.comparison.results import best_of
from explorer.comparison.verdict import verdict_of
from explorer.errors import InputError
from explorer.graph.generator import generate
from explorer.page.findings import findings_of
from explorer.page.privacy import Privacy
from explorer.recommenders.registry import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::explorer.errors.Note")
QUICK = {"layers": 1, "seeds": 1, "trials": 1, "steps": 4, "device": "cpu"}
PAIRS = generate(300, 150, 0.1).graph.pairs()
IS_TEST = np.random.default_rng(0).random(len(PAIRS)) < 0.3
BEFORE, AFTER = (explorer.load(PAIRS[part]).graph for part in (~IS_TEST, IS_TEST))


@pytest.fixture(scope="module")
def found():
    return explorer.compare(BEFORE, test=AFTER, models=["userknn"], **QUICK)


def with_lists(found, **lists):
    return replace(found, outside=outside_rows(lists, found.bench, found.sweep.at))


def knowing(share):
    """Each user's test items, of which only this share is kept; the others become misses."""
    lists = PAIRS[IS_TEST].astype(str)
    lists = lists.assign(rank=lists.groupby("user").cumcount() + 1)
    wrong = np.random.default_rng(0).random(len(lists)) > share
    return lists.assign(item=lists["item"].mask(wrong, "x" + lists["rank"].astype(str)))


@pytest.mark.parametrize("length", [3, 10])
def test_a_models_own_short_lists_tie_with_it_everywhere(found, length):
    lists = explorer.recommend(found.best.run, top=length)
    one_long_list = explorer.recommend(found.best.run, lists["user"][0], top=20)[length:]
    both = with_lists(found, mine=pd.concat([lists, one_long_list]))
    (mine,), verdict = both.outside, verdict_of(both)

    alone = explorer.evaluate(lists, BEFORE, AFTER, length)
    recall = alone[f"recall@{length}"] / (1 - alone["missing_users"] / alone["users"])
    assert "shows no clear difference from mine" in verdict.on_lists[0]
    assert f"Recall@{length} is {recall:.4f} against {recall:.4f}" in verdict.on_lists[0]
    assert both.table().set_index("title").loc[found.best.title, "gain"] == 0
    assert both.table()[f"recall@{length}"].is_monotonic_decreasing
    assert both._table().columns[1] == f"Recall@{length}"
    assert f"difference in Recall@{length} from mine" in both.latex()
    assert not user_table(both, found.best, mine)["gain"].any()
    assert advice_of(both).keep is mine
    shown = findings_of(both, Privacy(both.split.data, []))["gains"][-1]
    assert (shown["n"], shown["tally"][:2]) == (length, ["0", "0"])


def test_the_advice_keeps_the_best_lists_that_no_model_beats(found):
    both = with_lists(found, poor=knowing(0.01), good=knowing(0.8), best=knowing(1))
    assert re.match(r"Keep best\. .* trails best by", advice_of(both).sentence)
    advice = advice_of(with_lists(found, poor=knowing(0.01)))
    assert advice.keep is None
    assert re.match(f"Use {found.best.title}: .* beats poor by", advice.sentence)


def test_a_further_model_does_not_hide_the_best_ones_result(found):
    weak = replace(found, sweep=replace(found.sweep, models=("popularity",)))
    first, second = verdict_of(with_lists(weak, mine=knowing(0.2))).on_lists
    assert first.startswith(found.best.title) and second.startswith("Popularity")


def test_a_rival_with_links_meets_the_lightgcn_that_has_them():
    found = explorer.compare(explorer.load("podcasts").graph, **QUICK | {"layers": 3})
    blend, linked = (Candidate(name, 3, links="friends and tags") for name in ("blend", "lightgcn"))
    worst, *_, middle, best = sorted(found.results.values(), key=lambda result: result.recall)

    def sentence(of_blend, of_linked):
        figures = dict.fromkeys(found.results, worst) | {blend: of_blend, linked: of_linked}
        results = {
            each: replace(it, repeats=figures[each].repeats) for each, it in found.results.items()
        }
        return verdict_of(replace(found, results=results)).sentence

    assert sentence(best, worst).endswith(
        f"to both, Blend beats LightGCN, by {best.gain_over(worst).size}."
    )
    assert "Blend" not in sentence(middle, best)


def scoring_with(monkeypatch, scores):
    class Broken(explorer.Recommender):
        name = "broken"

        def scorer(self):
            return lambda users: scores(len(users), self.graph.n_items).to(self.device)

    monkeypatch.setitem(MODELS, "broken", None)  # so that it is forgotten afterwards
    del MODELS["broken"]
    explorer.register(Broken)


def test_a_model_whose_scores_are_not_numbers_gets_no_figure(monkeypatch):
    scoring_with(monkeypatch, lambda *shape: torch.zeros(shape) / 0)
    with pytest.raises(InputError, match="NaN"):
        explorer.train(BEFORE, "broken")
    found = explorer.compare(BEFORE, models=["broken"], **QUICK)
    assert not found.asked and "NaN" in " ".join(verdict_of(found).notes)


@pytest.mark.parametrize("value, noise", [(0, 0), (5, 0), (-3, 1e-6)])
def test_a_model_with_one_score_for_all_is_flagged_and_never_advised(monkeypatch, value, noise):
    scoring_with(monkeypatch, lambda *shape: value + noise * torch.rand(shape))
    assert "same score" in str(explorer.train(BEFORE, "broken"))
    found = explorer.compare(BEFORE, models=["broken"], **QUICK)
    assert "same score" in verdict_of(found).on_models[0]
    (broken,) = found.asked
    lucky = replace(broken, repeats=(replace(broken.repeats[0], validation=1.0),))
    assert best_of([lucky, found.depths[1]]) is found.depths[1]


def test_gcmc_tells_items_apart_when_nearly_all_ratings_are_the_top_one():
    rng, disliked = np.random.default_rng(0), PAIRS["item"].isin(PAIRS["item"].unique()[::25])
    ratings = np.where(disliked, rng.uniform(1, 2, len(PAIRS)).round(2), 5)
    assert (ratings == 5).mean() > 0.9
    run = explorer.train(explorer.load(PAIRS.assign(rating=ratings)), "gcmc", steps=60, choose=())
    assert run.record.test["rmse"] < ratings.std() / 2
