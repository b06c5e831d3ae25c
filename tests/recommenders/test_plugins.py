"""Users' own models, from files outside the package."""

import json

import pytest
import torch
from pydantic import Field

import explorer
from explorer.errors import InputError, Note
from explorer.graph.examples import example
from explorer.recommenders.abilities import LINEAR
from explorer.recommenders.builtin.ease import EASE
from explorer.recommenders.cards import Card, read_card
from explorer.recommenders.plugins import Plugin, install_plugins
from explorer.recommenders.registry import MODELS, card
from explorer.testing import all_scores, check_model, planted
from explorer.training.recipes import settings_for

CLUB = example("supper-club")
pytestmark = pytest.mark.usefixtures("own_models")


def model(base=explorer.LightGCN, **members):
    return explorer.register(type("Mine", (base,), {"name": "mine", **members}))


def test_a_plugin_goes_through_every_command(command, squashed, own_models):
    plugin = ("--plugin", squashed)
    train = ("train", "supper-club", "--model", "squashed", "--steps", 5, "--out", "run")
    assert "Squashed at K=3" in command(*plugin, *train)[1]
    own_models()
    status, _, errors = command("recommend", "run", "--user", "Ana")
    assert (status, f"--plugin {squashed}" in errors, "squashed" in MODELS) == (2, True, False)

    assert command("recommend", "run", "--user", "Ana", *plugin)[::2] == (0, "")
    assert f"--plugin {squashed} --model squashed" in command("export", "run", *plugin)[1]
    why = command("explain", "run", "--user", "Ana", "--item", "Laksa", "--json", *plugin)[1]
    why = json.loads(why)
    assert (why["by_layers"], why["by_history"]) == (None, None)
    assert sum(why["by_dimension"]) == pytest.approx(why["score"], abs=1e-5)
    short = ("--steps", 2, "--seeds", 1, "--trials", 1, "--layers", 1)
    assert (
        "Squashed at K=3" in command("compare", "noise", "--model", "squashed", *short, *plugin)[1]
    )


def test_a_run_says_when_its_plugin_has_changed(squashed, tmp_path):
    assert explorer.load_plugin(squashed) == ["squashed"]
    folder = explorer.save_run(explorer.train(CLUB, "squashed", steps=1), tmp_path / "run")
    squashed.write_text(squashed.read_text().replace("tanh", "sin"))
    explorer.load_plugin(squashed)
    with pytest.warns(Note, match="has changed since"):
        explorer.open_run(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text + "oops\n", r"at line 11\. NameError"),
        (lambda text: text + "def (\n", "SyntaxError.*line 11"),
        (lambda text: text.replace("@explorer.register", ""), "registers no model"),
        (lambda text: text.replace('"squashed"', '"mf"'), 'already a model named "mf"'),
        (lambda text: text.replace("name =", "title ="), "needs a name of its own"),
    ],
)
def test_a_faulty_plugin_is_named_and_registers_nothing(squashed, change, message):
    before = dict(MODELS)
    squashed.write_text(change(squashed.read_text()))
    with pytest.raises(InputError, match=message):
        explorer.load_plugin(squashed)
    assert before == MODELS


def test_a_worker_swaps_one_jobs_plugins_for_the_nexts(squashed):
    for file in ("first.py", "second.py"):
        install_plugins([Plugin(file, squashed.read_bytes())])
        assert explorer.train(CLUB, "squashed", steps=1).record.plugin == file


def test_an_ability_is_lost_with_what_it_rests_on_unless_claimed_again(squashed):
    explorer.load_plugin(squashed)
    assert not MODELS["squashed"].can(LINEAR)
    check_model("squashed")
    assert model(ranking_loss=None).can(LINEAR)
    boasting = model(MODELS["squashed"], abilities=(LINEAR,))
    why = explorer.explain(explorer.train(CLUB, "mine", steps=20), "Ana", "Laksa")
    assert (why.by_layers, why.by_history) == (None, None)
    with pytest.raises(AssertionError, match="claims LINEAR"):
        check_model(boasting)


def test_the_plain_loop_is_lightgcn():
    def propagate(self, start):
        layers = [start]
        for _ in range(self.settings.layers):
            layers.append(self.adjacency.step(layers[-1]))
        return explorer.Embeddings(
            *(torch.stack(side).mean(0) for side in zip(*layers, strict=True))
        )

    check_model(model(explorer.EmbeddingRecommender, propagate=propagate))
    plain, tuned = (explorer.train(CLUB, name, steps=10).model for name in ("mine", "lightgcn"))
    torch.testing.assert_close(all_scores(plain), all_scores(tuned), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("graph", [CLUB, example("noise")], ids=["tiny", "small"])
@pytest.mark.parametrize("member", ["ranking_loss", "forward", "penalty"])
def test_training_uses_what_a_subclass_overrides(graph, member):
    calls = []

    def counted(self, *given):
        calls.append(self.training)
        return getattr(explorer.LightGCN, member)(self, *given)

    model(**{member: counted})
    explorer.train(graph, "mine", steps=3, refit=False)
    assert sum(calls) == 3


def test_a_models_own_defaults_beat_the_recipes_that_it_borrows():
    class Own(explorer.LightGCN.settings_class):
        strength: float = 0.5
        penalty: float = Field(default=0.25, ge=0)

    model(settings_class=Own, card=Card(defaults={"dimensions": 5}), __doc__="Twice\n as good.")
    for graph in (CLUB, example("noise")):
        own, usual = (settings_for(graph, name).model_dump() for name in ("mine", "lightgcn"))
        assert own == usual | {"model": "mine", "strength": 0.5, "penalty": 0.25, "dimensions": 5}
    assert (card("mine").after, card("mine").change) == ("lightgcn", "Twice as good.")


def test_a_closed_form_model_may_have_layers():
    class Walks(explorer.Recommender):
        name = "walks"

        def weights(self):
            edges = torch.as_tensor(self.graph.normalised.toarray(), device=self.device).float()
            return torch.linalg.matrix_power(edges.T @ edges, self.settings.layers)

        def scorer(self):
            edges = torch.as_tensor(self.graph.matrix.toarray(), device=self.device).float()
            scores = edges @ self.weights()
            return lambda users: scores[users]

        def score_history(self, items):
            return self.weights()[items].sum(0)

        def history_shares(self, user, item):
            return self.weights()[self.graph.history(user).tolist(), item]

    check_model(Walks)
    why = explorer.explain(explorer.train(CLUB, "walks", layers=2), "Ana", "Laksa")
    assert why.by_history and "no layers" not in " ".join(why.notes)


def noisy(self, at=None):
    return explorer.LightGCN.forward(self, at).map(lambda half: half + torch.rand(half.shape))


def remember(self):
    self.shift = 1.0


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        (explorer.LightGCN, {"forward": noisy}, "(?s)seed decides.*Scoring twice"),
        (
            explorer.LightGCN,
            {"forward": lambda self, at=None: self.start},
            "(?s)those rows.*K changes",
        ),
        (
            explorer.LightGCN,
            {
                "shift": 0.0,
                "prepare": remember,
                "forward": lambda self, at=None: explorer.LightGCN.forward(self, at).map(
                    lambda half: half + self.shift
                ),
            },
            "parameters and buffers",
        ),
        (EASE, {"history_shares": lambda *_: torch.ones(5)}, "`history_shares` does not"),
    ],
)
def test_check_model_names_each_broken_promise(base, members, message):
    with pytest.raises(AssertionError, match=message):
        check_model(model(base, **members))


@pytest.mark.parametrize(
    "keys",
    [
        {"defaults": {"dimentions": 8}},
        {"small": {"dimentions": 8}},
        {"recipes": {"fast": {"dimentions": 8}}},
        {"recipes": {"fast": {"steps": {"scale": 1, "dimentions": 1}}}},
        {"published": [{"dimentions": 8}]},
    ],
    ids=str,
)
def test_a_misspelt_key_is_an_error(keys):
    with pytest.raises(InputError, match='"dimentions" is not one of'):
        model(card=Card(**keys))


def test_a_misspelt_key_in_a_file_is_an_error(tmp_path):
    (tmp_path / "mine.toml").write_text('titel = "Mine"')
    with pytest.raises(InputError, match=r'mine\.toml: "titel"'):
        read_card(tmp_path / "mine.toml")


def test_only_inherit_turns_inheritance_off():
    values = {"steps": 1, "learning_rate": 1, "negatives": 1, "penalty": 1}
    for inherit, loss in ((True, "softmax"), (False, "bpr")):
        model(card=Card(recipes={"best-gowalla": values | {"inherit": inherit}}))
        assert settings_for(planted(), "mine").loss == loss
