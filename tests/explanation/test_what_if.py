"""You and what-ifs, against dense formulas."""

import numpy as np
import pytest

from explorer.errors import InputError, Note
from explorer.explanation.layers import Probe, lightgcn_from, random_start
from explorer.explanation.scores import explain_score
from explorer.explanation.what_if import WhatIf, what_if, with_history
from explorer.graph.events import DAY, NO_TIME, Events
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.graph.graph import Graph
from explorer.graph.nodes import user_name
from explorer.recommenders.registry import MODELS, applies
from explorer.runs.make import train
from explorer.runs.serving import recommend

GRAPH = generate(users=30, items=40, density=0.2, seed=1).graph
ALPHAS = (0.1, 0.2, 0.3, 0.4)


def normalised(edges):
    return edges / np.sqrt(np.outer(edges.sum(1), edges.sum(0))).clip(1)


def by_hand(user, items):
    """The changed user's vector, and the items' vectors."""
    edges, start, n = GRAPH.matrix.toarray(), random_start(GRAPH, 0), GRAPH.n_users
    whole = np.zeros((len(start),) * 2)
    whole[:n, n:] = normalised(edges)
    layers = [np.linalg.matrix_power(whole + whole.T, k) @ start for k in range(4)]
    row = np.isin(np.arange(GRAPH.n_items), items)
    changed = np.vstack([edges if user is None else np.delete(edges, user, 0), row])
    vector = sum(ALPHAS[k] * normalised(changed)[-1] @ layers[k - 1][n:] for k in (1, 2, 3))
    own = 0 if user is None else ALPHAS[0] * start[user]
    return own + vector, np.tensordot(ALPHAS, layers, 1)[n:]


@pytest.fixture(scope="module")
def probe():
    return Probe(lightgcn_from(GRAPH, random_start(GRAPH, 0), ALPHAS))


@pytest.mark.parametrize("user", [None, 3])
def test_a_changed_history_is_scored_and_split_by_the_formula(probe, user):
    own = GRAPH.history(3)
    items = [*own[2:], *np.setdiff1d(np.arange(GRAPH.n_items), own)[:2]]
    changed, digest = WhatIf(probe, user, items), GRAPH.digest
    vector, of_items = by_hand(user, items)
    had = set(items) if user is None else {*items, *own}
    assert changed.scores(changed.user) == pytest.approx(of_items @ vector, abs=1e-5)
    assert changed.scores(7) == pytest.approx(probe.scores(7), abs=1e-6)
    assert set(changed.top(changed.user, 40)[0]) == set(range(40)) - had
    why = explain_score(changed, changed.user, int(own[0]))
    assert set(why.by_history) == set(GRAPH.item_ids[items])
    assert sum(why.by_history.values()) + why.own == pytest.approx(why.score, abs=1e-5)
    assert why.by_layers.sum() == pytest.approx(why.score, abs=1e-5)
    assert probe.graph.digest == digest and probe.graph.n_users == 30


def test_the_distinctive_list_is_the_whitened_one(probe):
    vector, of_items = by_hand(None, [1, 5, 9])
    weights = np.sqrt(GRAPH.item_degrees)
    covariance = of_items.T @ np.diag(weights / weights.mean()) @ of_items
    scores = of_items @ np.linalg.inv(covariance + 5 * covariance.trace() / 8 * np.eye(8)) @ vector
    best = [item for item in np.argsort(-scores) if item not in (1, 5, 9) and weights[item]]
    assert WhatIf(probe, None, [1, 5, 9]).distinctive(5)[0].tolist() == best[:5]


@pytest.mark.parametrize("model", [name for name in MODELS if applies(name, example("chain"))])
def test_every_model_serves_you_as_recommend_does_and_no_change_moves_nothing(model):
    run = train(example("supper-club"), model=model)
    probe, ids = Probe(run.model), run.data.item_ids
    you = WhatIf(probe, None, [0, 4])
    table = recommend(run, history=ids[[0, 4]], top=3)
    assert you.top(you.user, 3)[1] == pytest.approx(table["score"], abs=1e-4)
    assert user_name(you.graph, you.user) == "you"
    assert explain_score(you, you.user, 1).score == you.score(you.user, 1)
    same = WhatIf(probe, 2, run.data.history(2))
    assert same.scores(2) == pytest.approx(probe.scores(2), abs=1e-4)
    emptied = WhatIf(probe, 2, [])
    assert emptied.is_cold(2)
    assert emptied.scores(2) == pytest.approx(run.model.score_newcomer())


@pytest.mark.parametrize("is_you", [True, False])
def test_with_friends_and_tags_the_splits_still_sum_to_the_score(is_you):
    graph = example("podcasts").linked(0.5, 1)
    probe = Probe(lightgcn_from(graph, random_start(graph, 0), ALPHAS))
    user = int((graph.user_degrees * graph.friend_counts).argmax())
    changed = WhatIf(probe, None if is_you else user, graph.history(user)[1:])
    why = explain_score(changed, changed.user, int(graph.tag_counts.argmax()))
    assert bool(why.by_friend) != is_you
    of_user = sum(why.by_history.values()) + sum(why.by_friend.values()) + why.own
    of_item = sum(why.by_tag.values()) + sum(why.by_item.values())
    assert [of_user, of_item] == pytest.approx([why.score] * 2, abs=1e-4)


def test_recommend_takes_items_out_as_the_page_does_and_says_what_it_skips():
    run = train(example("supper-club"))
    graph, ana = run.data, run.data.user_index("Ana")
    table = recommend(run, "Ana", top=20, without="Dal")
    changed, user = what_if(Probe(run.model), "Ana", without="Dal")
    items, scores = changed.top(user, 20)
    assert table["item"].tolist() == graph.item_ids[items].tolist() and "Dal" not in set(
        table["item"]
    )
    assert table["score"].tolist() == pytest.approx(scores, abs=1e-5)
    assert set(table["basis"]) == {"what-if"}
    with pytest.warns(Note, match='Not taken out.*"Laksa"'):
        assert recommend(run, "Ana", without="Laksa").equals(recommend(run, "Ana"))
    everything = graph.item_ids[graph.history(ana)]
    assert set(recommend(run, "Ana", without=everything)["basis"]) == {"popularity"}
    fewer = recommend(run, history=["Dal", "Laksa"], without="Dal")
    assert fewer.equals(recommend(run, history="Laksa", exclude="Dal"))
    with pytest.raises(InputError, match="one user"):
        recommend(run, without="Dal")


def test_items_that_are_put_in_have_no_date_and_the_stored_times_stay():
    events = Events(np.arange(1, 4) * DAY, dated=True)
    graph = Graph.from_pairs(list("aab"), list("xzy"), events)
    changed = with_history(graph, 0, np.array([1, 2]))
    assert changed.last_times.tolist() == [NO_TIME, 2 * DAY, 3 * DAY]
    assert graph.last_times.tolist() == [DAY, 2 * DAY, 3 * DAY]
