"""GC-MC and GraphRec against their formulas, and the errors of predicted ratings."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

import explorer
from explorer.graph.examples import example
from explorer.graph.held_out import hold_out
from explorer.recommenders.shared.ratings import MOST_LEVELS, rating_levels
from explorer.training.rating_errors import bias_errors, rating_errors


def rated(rows):
    return explorer.load(pd.DataFrame(rows, columns=["user", "item", "rating"])).graph


def tastes(users=120, items=40):
    """Half of the users love the odd items and hate the even ones, so biases tell nothing."""
    random = np.random.default_rng(0)
    pairs = np.argwhere(random.random((users, items)) < 0.4)
    stars = 3 + np.where(pairs.sum(1) % 2, 1.5, -1.5) + random.choice([-0.5, 0.5], len(pairs))
    return [(f"u{u}", f"i{i}", star) for (u, i), star in zip(pairs, stars, strict=True)]


SMALL = rated([("a", "x", 5), ("a", "y", 1), ("b", "x", 3), ("b", "z", 5), ("c", "x", 1)])
STARS = torch.tensor(SMALL.matrix_of(SMALL.ratings).toarray())


def test_gcmc_follows_its_formula():
    model = explorer.train(SMALL, "gcmc", steps=3, device="cpu").model
    weights = torch.tensor(SMALL.normalised.toarray()).float()
    by_level = [weights * (star == STARS) for star in (1, 3, 5)]
    users, items = (
        torch.cat([side(a) @ steps[:, : r + 1].sum(1) for r, a in enumerate(by_level)], 1).relu()
        for side, steps in ((torch.clone, model.item_steps), (torch.t, model.user_steps))
    )
    bases = model.of_users(users).unflatten(1, (2, -1)) @ model.of_items(items).T
    expected = model.of_bases(bases.mT).softmax(2) @ torch.tensor([1.0, 3, 5])
    torch.testing.assert_close(model.scorer()(torch.arange(3)), expected)
    assert model.predict([2], [1])[0] == pytest.approx(expected[2, 1].item())
    assert {node: level for node, (level, _) in model.messages_at(3).items()} == {0: 2, 1: 1, 2: 0}


def test_graphrec_attends_to_rated_items_and_to_friends():
    graph = SMALL.with_links(friends=[("a", "b"), ("a", "c")])
    model = explorer.train(graph, "graphrec", steps=3, device="cpu").model

    def attended(attention, messages, receiver):
        hidden = (attention.of_message(messages) + attention.of_receiver(receiver)).relu()
        logits = 4 * (attention.logit(hidden)[:, 0] / 4).tanh()
        weights = torch.cat([logits, torch.zeros(1)]).softmax(0)[:-1]
        return weights, weights @ messages

    def taste(user):
        items = STARS[user].nonzero()[:, 0]
        sent = model.from_items(model.item_vectors, items, STARS[user, items].long() // 2)
        return attended(model.over_items, sent, model.user_vectors[user])

    friends = torch.stack([taste(1)[1], taste(2)[1]])
    betas, social = attended(model.over_friends, friends, model.user_vectors[0])
    expected = model.of_user(torch.cat([taste(0)[1], social])[None])[0]
    torch.testing.assert_close(model.encode(model.all_shown).users[0], expected)
    assert model.attention_at(0) == (
        pytest.approx(dict(zip((3, 4), taste(0)[0].tolist(), strict=True))),
        pytest.approx(dict(zip((1, 2), betas.tolist(), strict=True))),
    )


@pytest.mark.parametrize("name", ["gcmc", "graphrec"])
def test_a_hidden_rating_sends_nothing(name):
    model = explorer.train(SMALL, name, steps=3, device="cpu").model
    without = SMALL.keep_edges(np.arange(5) != 0)
    twin = type(model)(without, model.settings, model.device).eval()
    if name == "graphrec":  # It standardises ratings by their mean, which the twin's lack moves.
        twin.from_items._scale = twin.from_users._scale = model.from_items._scale
    twin.load_state_dict(model.state_dict())
    hidden = model.encode(torch.tensor([0.0, 1, 1, 1, 1]))
    torch.testing.assert_close(hidden, twin.encode(twin.all_shown))


@pytest.mark.parametrize("name", ["gcmc", "graphrec"])
def test_tastes_are_learned_that_biases_cannot_tell(name, command, tmp_path):
    pd.DataFrame(tastes(), columns=["user", "item", "rating"]).to_csv("stars.csv", index=False)
    status, output, _ = command("train", "stars.csv", "--model", name, "--no-refit", "--json")
    facts = json.loads(output)
    assert status == 0
    assert facts["test"]["mae"] <= facts["test"]["rmse"] < 0.8 < 1.5 < facts["test"]["biases_rmse"]
    record = explorer.open_run(facts["run"]).record
    errors = {check.step: check.rmse for check in record.checks}
    assert errors[record.steps] < 1.1 * min(errors.values())


@pytest.mark.parametrize("name", ["gcmc", "graphrec"])
def test_a_new_user_who_likes_odd_items_is_offered_odd_items(name):
    run = explorer.train(rated(tastes()), name, refit=False, steps=150)
    offered = explorer.recommend(run, history=[f"i{item}" for item in range(1, 20, 2)], top=8)
    assert all(int(item[1:]) % 2 for item in offered["item"])


def test_errors_count_every_held_out_rating_strangers_included():
    class Three:
        can = staticmethod(lambda ability: True)

        def predict(self, users, items):
            assert sorted(zip(users, items, strict=True)) == [(-1, 0), (0, -1), (2, 1)]
            return np.full(3, 3.0)

    test = rated([("c", "y", 4), ("new", "x", 1), ("a", "unseen", 5), ("a", "x", 2)])
    assert rating_errors(Three(), hold_out(SMALL, test)) == pytest.approx(
        {"rmse": 3**0.5, "mae": 5 / 3}
    )


def test_the_biases_are_those_of_ridge_regression():
    rows = [(user, item, star + int(user[1:]) % 3) for user, item, star in tastes(30, 20)]
    train, test = rated(rows[::2]), rated(rows[1::2])
    held = hold_out(train, test)
    design = np.hstack([np.eye(30)[train.users], np.eye(20)[train.items]])
    mean = train.ratings.mean()
    fitted = np.linalg.solve(design.T @ design + 4 * np.eye(50), design.T @ (train.ratings - mean))
    misses = mean + fitted[held.rated.users] + fitted[30 + held.rated.items] - held.rated.ratings
    assert bias_errors(train, held)["rmse"] == pytest.approx(np.mean(misses**2) ** 0.5, abs=1e-4)


def test_many_different_ratings_are_grouped_in_order():
    ratings = np.random.default_rng(0).lognormal(size=500)
    levels = rating_levels(ratings)
    assert levels.max() < MOST_LEVELS and (np.diff(levels[ratings.argsort()]) >= 0).all()
    assert rating_levels(np.array([4.5, 0.5, 4.5])).tolist() == [1, 0, 1]


@pytest.mark.parametrize("name", ["gcmc", "graphrec"])
def test_without_ratings_the_reason_is_given(name):
    with pytest.raises(explorer.InputError, match="predicts ratings, and this graph has none"):
        explorer.train(example("supper-club"), name)
