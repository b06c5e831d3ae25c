import json

import numpy as np
import pytest
import torch

from explorer.cli import main
from explorer.explanation.hops import reach
from explorer.explanation.paths import overlap_note, path_in_words, paths_summary
from explorer.explanation.scores import explain, largest_terms
from explorer.explanation.tastes import split_by_taste
from explorer.graph.examples import example
from explorer.graph.nodes import adjacency, find_node
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.recommenders.registry import MODELS
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.storage import save_run
from explorer.testing import suited

SUPPER = example("supper-club")


@pytest.fixture(scope="module")
def run():
    return train(SUPPER)


@pytest.mark.parametrize("model", MODELS)
def test_every_split_sums_to_the_score_that_is_served(model):
    steps = {"steps": 5} if "steps" in MODELS[model].settings_class.model_fields else {}
    run = train(suited(SUPPER, model), model, **steps)
    best = recommend(run, "Ben", 1).iloc[0]
    why, score = explain(run, "Ben", best["item"]), pytest.approx(best["score"], abs=1e-5)
    assert why.score == score
    assert (why.by_layers is not None) == (isinstance(run.model, LightGCN) and model != "blend")
    if model in ("ncf", "ngcf", "pinsage"):
        assert why.by_history is None
        assert "no exact split" in why.notes[0]
    if why.by_history is not None:
        assert why.own + sum(why.by_history.values()) == score
    for terms in why.splits().values():
        assert sum(share for _, share in terms) == score
    for split in (why.by_layers, why.by_dimension):
        assert split is None or split.sum() == score


def test_each_part_follows_its_dense_formula(run):
    why, item = explain(run, "Ana", "Laksa"), find_node(SUPPER, "item:Laksa")
    edges, start = adjacency(SUPPER).toarray(), torch.cat(run.model.start).numpy(force=True)
    layers = [np.linalg.matrix_power(edges, k) @ start / 4 for k in range(4)]
    expected = [[a[0] @ b[item] for b in layers] for a in layers]
    assert why.by_layers == pytest.approx(np.array(expected), abs=1e-5)
    dal = find_node(SUPPER, "item:Dal")
    sent = edges[0, dal] * sum(layer[dal] for layer in layers[:-1])
    assert why.by_history["Dal"] == pytest.approx(sent @ sum(layers)[item], abs=1e-5)


def test_paths_in_words(run):
    why = explain(run, "Ana", "Green curry")
    assert path_in_words(SUPPER, why.paths[0]) == "Ana chose Dal, as did Ben, who chose Green curry"
    assert (why.path_count, round(why.path_weight, 4)) == (3, 0.1304)
    summaries = {
        "Green curry": "Ana chose Dal, as did Ben, who chose Green curry. "
        "That is the strongest of 3 paths of 3 hops.",
        "Dal": "Ana chose Dal.",
        "Scones": "No path of up to 3 hops leads from Ana to Scones.",
    }
    for item, summary in summaries.items():
        assert paths_summary(reach(SUPPER, 0, 3), find_node(SUPPER, f"item:{item}"), 3) == summary


def test_a_score_spans_twice_the_layers_less_one():
    walks, laksa = reach(SUPPER, 0, 3), find_node(SUPPER, "item:Laksa")
    assert paths_summary(walks, laksa, 0) == "The shortest path from Ana to Laksa has 3 hops."
    assert "too many for K=1" in paths_summary(walks, laksa, 1)
    assert paths_summary(walks, laksa, 2).startswith("Ana chose")
    assert [layers for layers in range(5) if overlap_note(walks, laksa, layers)] == [2]


def test_a_large_negative_share_is_not_hidden_in_the_remainder():
    parts = [("a", 1.0), ("b", -5.0), ("c", 3.0), ("d", -0.5)]
    assert largest_terms(parts, 2) == [("c", 3), ("b", -5), ("All 2 others", 0.5)]


def test_a_direction_finds_the_taste_planted_along_it_and_noise_has_none():
    recipes, random = example("recipes"), np.random.default_rng(0)
    noise = random.normal(size=(recipes.n_items, 16))
    assert split_by_taste(recipes, noise, noise[0], 1) is None
    spice = recipes.item_table["spice"].to_numpy()
    vectors = noise + 20 * np.outer(spice - spice.mean(), np.eye(16)[3])
    hottest = int(spice.argmax())
    terms = split_by_taste(recipes, vectors, np.eye(16)[3], hottest)
    assert next(iter(terms)).startswith("spice (r 0.9")
    assert sum(terms.values()) == pytest.approx(vectors[hottest, 3])


def test_many_dimensions_do_not_fit_a_taste_to_a_few_items_by_chance():
    graph = example("recipes")
    few = type(graph).from_pairs(["u"] * 40, graph.item_ids[::15])
    few = few.with_item_table(graph.item_table.set_axis(graph.item_ids))
    noise = np.random.default_rng(0).normal(size=(40, 64))
    assert split_by_taste(few, noise, noise[0], 1) is None


def test_the_command_gives_the_same(run, tmp_path, capsys):
    words = ["explain", str(save_run(run, tmp_path / "run")), "--user", "Ana", "--item"]

    def command(*more):
        with pytest.raises(SystemExit) as ended:
            main([*words, *more])
        return ended.value.code, capsys.readouterr()

    why, result = explain(run, "Ana", "Laksa"), json.loads(command("Laksa", "--json")[1].out)
    assert result["score"] == pytest.approx(why.score)
    assert result["by_history"] == pytest.approx(why.by_history)
    assert result["own"] == pytest.approx(why.own)
    assert np.array(result["by_layers"]) == pytest.approx(why.by_layers)
    assert f"{why.by_history['Dal']:+.4f}  Dal" in command("Laksa")[1].out
    assert "already has Dal" in command("Dal")[1].err
    status, printed = command("Soup")
    assert (status, printed.err) == (2, 'Error: There is no item "Soup" in this graph.\n')
