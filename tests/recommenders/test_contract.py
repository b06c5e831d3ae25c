"""What every model in the registry must do."""

from functools import cache

import pytest
import torch

from explorer.errors import Note
from explorer.explanation.scores import explain
from explorer.graph.examples import example
from explorer.recommenders.abilities import RATINGS
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.registry import MODELS
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.testing import ITEMS_EACH, OWNED, all_scores, check_model, planted

RANKING = [name for name, kind in MODELS.items() if not kind.can(RATINGS)]
STEPPED = [name for name in RANKING if issubclass(MODELS[name], GradientRecommender)]
PERSONAL = [name for name in RANKING if name not in ("popularity", "trending")]
CLUB = example("supper-club")
every_model = pytest.mark.parametrize("name", MODELS)


@cache
def run_of(name):
    return train(planted(), name, device="cpu")


def quick(name, graph=CLUB, **chosen):
    steps = {"steps": 5} if name in STEPPED else {}
    return train(graph, name, device="cpu", **steps, **chosen)


@pytest.mark.parametrize("name", PERSONAL)
def test_it_finds_the_planted_tastes(name):
    lists = recommend(run_of(name), top=ITEMS_EACH - OWNED).query("user != '-u'")
    # Chance is 3 in 20.
    assert (lists["user"].str[0] == lists["item"].str[0]).mean() > 0.95


@pytest.mark.parametrize("name", PERSONAL)
def test_a_new_user_is_offered_the_taste_of_their_items(name):
    history = ["1i0", "1i3", "1i5"]
    table = recommend(run_of(name), history=history, top=4)
    assert (table["item"].str[0] == "1").all()
    assert not set(table["item"]) & set(history)


@every_model
def test_it_keeps_the_contract(name):
    check_model(name)


@pytest.mark.parametrize("name", PERSONAL)
def test_an_unknown_item_is_skipped_and_named(name):
    with pytest.warns(Note, match='"nope"'):
        table = recommend(run_of(name), history=["1i0", "nope"])
    assert table.equals(recommend(run_of(name), history=["1i0"]))


@pytest.mark.parametrize(
    "name", ["userknn", "itemknn", "ease", "mf", "lightgcn", "sgl", "simgcl", "filter", "blend"]
)
def test_its_score_splits_by_history(name):
    assert len(explain(run_of(name), "0u3", "0i0").by_history) == OWNED


@pytest.mark.parametrize("name", STEPPED)
@pytest.mark.parametrize(
    "chosen",
    [
        {"sampler": "popularity", "popularity_exponent": 2},
        {"sampler": "curriculum"},
        {"inverse_propensity": True},
        {"batch_size": 7},
    ],
    ids=str,
)
def test_each_way_of_sampling_changes_what_is_learned(name, chosen):
    usual = {"sampler": "uniform", "negatives": 16}
    plain, changed = (all_scores(quick(name, **usual | each).model) for each in ({}, chosen))
    assert changed.isfinite().all() and not torch.allclose(plain, changed)
