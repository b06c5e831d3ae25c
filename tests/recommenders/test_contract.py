"""What every model in the registry must do."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch

from explorer.datasets.examples import example
from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.kernels.ranking import NO_ITEM, score_rows
from explorer.recommenders.base import GradientRecommender
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.recommenders.registry import MODELS, card
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.storage import open_run, save_run
from explorer.training.recipes import settings_for

TASTES, ITEMS_EACH, USERS_EACH, OWNED = 3, 8, 12, 5
STEPPED = [name for name, kind in MODELS.items() if issubclass(kind, GradientRecommender)]
PERSONAL = [name for name in MODELS if name != "popularity"]
CLUB = example("supper-club")
every_model = pytest.mark.parametrize("name", MODELS)


@cache
def planted():
    """Users keep to one of three tastes. Ids begin with it; features tell nothing of it."""
    rng = np.random.default_rng(0)
    histories = {
        f"{taste}u{user}": [f"{taste}i{item}" for item in rng.permutation(ITEMS_EACH)[:OWNED]]
        for taste in range(TASTES)
        for user in range(USERS_EACH)
    }
    pairs = [(user, item) for user, items in histories.items() for item in items]
    graph = Graph.from_pairs(*zip(*pairs, strict=True), also_users=["-u"], also_items=["-i"])
    table = pd.DataFrame({"category": rng.choice(["a", "b"], graph.n_items)}, graph.item_ids)
    return graph.with_item_table(table)


@cache
def run_of(name):
    return train(planted(), name, device="cpu")


def quick(name, graph=CLUB, **chosen):
    steps = {"steps": 5} if name in STEPPED else {}
    return train(graph, name, device="cpu", **steps, **chosen)


def all_scores(model):
    return score_rows(model.scorer(), torch.arange(model.graph.n_users, device=model.device))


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
def test_a_new_users_fallback_is_labelled_and_an_unknown_id_is_named(name):
    assert set(recommend(run_of(name), history=[])["basis"]) == {"popularity"}
    assert set(recommend(run_of(name), "-u")["basis"]) == {"popularity"}
    with pytest.raises(InputError, match='no item "nope"'):
        recommend(run_of(name), history=["1i0", "nope"])


@every_model
def test_a_list_is_exactly_the_unknown_items_best_first(name):
    graph, model = planted(), run_of(name).model
    ranking, scores = model.rank(np.arange(graph.n_users), graph.n_items), all_scores(model)
    for user, items in enumerate(ranking.items):
        offered = items[items != NO_ITEM]
        assert sorted(offered) == sorted(set(range(graph.n_items)) - set(graph.history(user)))
        assert (scores[user, offered].diff() <= 1e-5).all()


@every_model
def test_a_seed_repeats_and_another_differs(name):
    first, again, other = (all_scores(quick(name, seed=seed).model) for seed in (3, 3, 4))
    assert torch.equal(first, again)
    assert torch.equal(first, other) == (name not in STEPPED)


@every_model
def test_saving_and_opening_changes_nothing(name, tmp_path):
    run = run_of(name)
    opened = open_run(save_run(run, tmp_path / "run"), "cpu")
    assert opened.settings == run.settings
    assert torch.equal(all_scores(opened.model), all_scores(run.model))
    pd.testing.assert_frame_equal(*(recommend(each, history=["0i1"]) for each in (opened, run)))


@every_model
def test_isolated_nodes_leave_every_value_finite(name):
    model, lonely = run_of(name).model, torch.tensor([planted().item_index("-i")])
    values = [all_scores(model), model.score_history(lonely), *(model.embeddings() or ())]
    assert all(value.isfinite().all() for value in values)


@every_model
@pytest.mark.parametrize(
    "histories", [{"a": "xy", "b": "x"}, {"a": "x", "b": "y"}, {"a": "x", "b": "", "c": "y"}]
)
def test_the_smallest_graphs_train(name, histories):
    graph = Graph.from_histories(histories)
    table = recommend(quick(name, graph))
    assert np.isfinite(table["score"]).all()
    assert len(table) == graph.n_users * graph.n_items - graph.n_edges


@every_model
def test_its_card_is_true_of_it(name):
    model, about = run_of(name).model, card(name)
    assert (model.embeddings() is None) == bool(about.no_map)
    shallow, deep = (all_scores(quick(name, layers=layers).model) for layers in (0, 2))
    assert torch.equal(shallow, deep) == bool(about.no_layers)
    for recipe in about.recipes:
        assert settings_for(example("noise"), name, recipe).model == name
    assert {entry["recipe"] for entry in about.published if "recipe" in entry} <= set(about.recipes)


@every_model
def test_where_a_score_splits_by_history_the_parts_add_up(name):
    model, user, item = run_of(name).model, 3, planted().item_index("0i0")
    shares = model.history_shares(user, item)
    assert (shares is None) == (name in ("popularity", "ncf", "ngcf", "pinsage"))
    if shares is not None:
        own = 0
        if isinstance(model, LightGCN):
            own = model.layer_weights[0] * model.user_vectors[user] @ model.embeddings().items[item]
        assert len(shares) == OWNED
        torch.testing.assert_close(shares.sum() + own, all_scores(model)[user, item])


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
