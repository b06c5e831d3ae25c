import pytest

from explorer.errors import InputError
from explorer.graph.examples import example
from explorer.recommenders.registry import MODELS, card
from explorer.training.recipes import settings_for

GRAPH = example("noise")


@pytest.mark.parametrize("model", MODELS)
def test_every_recipe_is_complete(model):
    for recipe in card(model).recipes:
        assert settings_for(GRAPH, model, recipe).model == model


def test_the_papers_recipe():
    paper = settings_for(GRAPH, recipe="paper")
    assert (paper.batch_size, paper.negatives, paper.learning_rate) == (2048, 1, 0.001)
    assert (paper.layers, paper.dimensions, paper.penalty, paper.start) == (3, 64, 1e-4, "random")


def test_a_recipe_starts_from_the_one_that_it_is_like():
    best = settings_for(GRAPH, recipe="best-gowalla")
    assert (best.loss, best.layers, best.negatives) == ("softmax", 1, 2048)
    assert settings_for(GRAPH, recipe="best-gowalla", layers=3).layer_weights == ()
    assert settings_for(GRAPH, "mf", "best-gowalla").loss == "bpr"


def test_the_penalty_follows_the_depth_unless_it_is_set():
    assert settings_for(GRAPH, layers=1).penalty > settings_for(GRAPH, layers=8).penalty
    assert settings_for(GRAPH, layers=0, penalty=0.5).penalty == 0.5


@pytest.mark.parametrize("recipe", ["fast", "paper", "softmax"])
def test_without_layers_the_start_is_random(recipe):
    assert settings_for(GRAPH, "mf", recipe, layers=3).layers == 0
    assert settings_for(GRAPH, "mf", recipe).start == "random"
    assert settings_for(GRAPH, "lightgcn", recipe, layers=0).start == "random"


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"model": "gcn"}, 'Unknown model "gcn"'),
        ({"recipe": "slow"}, 'no recipe "slow"'),
        ({"rate": 1}, 'no setting "rate"'),
        ({"layers": -1}, "layers is -1"),
        ({"steps": "many"}, "steps is 'many'"),
        ({"layer_weights": [1, 1]}, "K=3 needs 4"),
    ],
)
def test_bad_settings_are_named(chosen, message):
    with pytest.raises(InputError, match=message):
        settings_for(GRAPH, **chosen)
