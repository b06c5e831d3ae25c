"""Reasons, flows and the score by group, against dense formulas and planted tastes."""

import json

import numpy as np
import pandas as pd
import pytest

from explorer.errors import InputError
from explorer.explanation.figures.flows import flows_picture
from explorer.explanation.figures.scores import history_figure
from explorer.explanation.flows import flows_of, trace_flows
from explorer.explanation.hops import reach_between, reach_towards
from explorer.explanation.layers import Probe
from explorer.explanation.reasons import reason_in_words
from explorer.explanation.scores import explain
from explorer.explanation.titles import short_title
from explorer.explanation.what_if import WhatIf
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.graph.graph import Graph
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.storage import save_run
from tests.graph.linked import with_random_links

GRAPH = generate(150, 400, 0.1, tastes=4).graph
USER = int(GRAPH.user_degrees.argmax())
NAME = GRAPH.user_ids[USER]


@pytest.fixture(scope="module")
def run():
    return train(GRAPH, steps=10)


def normalised(matrix):
    matrix = matrix.toarray().astype(float)
    return matrix / np.sqrt(np.outer(matrix.sum(1), matrix.sum(0))).clip(1e-12)


def best(run, **asked):
    return recommend(run, top=1, **asked).iloc[0]


def test_reasons_follow_the_dense_formula(run):
    item = best(run, user=NAME)["item"]
    edges, chose, i = normalised(GRAPH.matrix), GRAPH.matrix.toarray(), GRAPH.item_index(item)
    through, both = edges[USER] * (edges.T @ edges[:, i]), chose.T @ chose[:, i]
    why, damped = explain(run, NAME, item), through * both / (both + 5)
    order = [GRAPH.item_index(reason["item"]) for reason in why.because]
    assert damped[order] == pytest.approx(np.sort(damped[damped > 0])[::-1])
    assert why.because == [
        {
            "item": GRAPH.item_ids[j],
            "users": chose[:, j].sum(),
            "also": both[j],
            "share": pytest.approx(through[j] / (edges @ edges.T @ edges)[USER, i]),
        }
        for j in order
    ]
    users, also = why.because[0]["users"], why.because[0]["also"]
    assert f"Of the {users} people" in why.reason
    assert f"{also} ({also / users:.0%}) also chose this" in why.reason
    assert f"against {chose[:, i].mean():.0%} of everyone" in why.reason


@pytest.mark.parametrize("weights", [(0, 0), (0.5, 2)], ids=["edges", "links"])
def test_the_picture_leaves_no_path_out(weights, monkeypatch):
    monkeypatch.setattr("explorer.explanation.figures.flows.MOST_FIRSTS", 5)
    graph = with_random_links(GRAPH, friendships=900, tags=12).linked(*weights)
    edges, user = normalised(graph.matrix), int(graph.user_degrees.argmax())
    friends, tags = normalised(graph.friend_matrix), normalised(graph.tag_matrix)
    friends, tags = weights[0] * friends, weights[1] * tags
    expected = (edges @ edges.T + friends @ friends + friends) @ edges + edges @ tags @ tags.T
    listed = np.flatnonzero(edges[user] == 0)[:5].tolist()
    flows = trace_flows(graph, user, listed)
    assert flows.paths.totals == pytest.approx(expected[user, listed])

    picture = json.loads(json.dumps(flows_picture(flows, {})))
    assert any("key" not in node for node in picture["firsts"]), "no group has a remainder"
    drawn = sum(sum(w for _, w in m["from"]) * np.array(m["to"]) for m in picture["middles"])
    assert drawn / 1e6 == pytest.approx(flows.paths.totals / flows.paths.totals.sum(), rel=1e-4)
    kinds = {group["kind"] for group in picture["people"]}
    assert kinds >= ({"people", "direct", "tags"} if any(weights) else {"people"})
    for groups in flows.shares(listed[0]).values():
        assert sum(group["share"] for group in groups) == pytest.approx(1)


def test_the_score_splits_over_the_same_groups(run):
    why = explain(run, NAME, best(run, user=NAME)["item"])
    groups = why.flows["history"]
    assert list(why.by_group) == [group["name"] for group in groups]
    assert sum(group["size"] for group in groups) == GRAPH.user_degrees[USER]
    edges = normalised(GRAPH.matrix)
    users, items = (half.numpy(force=True) for half in run.model.start)
    layers = [items, edges.T @ users, edges.T @ edges @ items, edges.T @ edges @ edges.T @ users]
    shares = edges[USER] * (sum(layers[:3]) @ sum(layers)[why.item]) / 16
    expected = [shares[members].sum() for members in why.traced.grouped]
    assert list(why.by_group.values()) == pytest.approx(expected, abs=1e-5)
    (bars,) = history_figure(why)["data"]
    assert bars["x"][-1] == pytest.approx(why.score, abs=1e-5)
    colours = [group["colour"] for group in flows_picture(why.traced, {})["history"]]
    assert list(bars["marker"]["color"][:4]) == colours


@pytest.mark.parametrize("model", ["lightgcn", "itemknn"])
def test_groups_find_planted_tastes_and_each_leads_to_its_own(model):
    shelves = {taste: [f"{taste}{n}" for n in range(6)] for taste in "abcd"}
    histories = {
        f"{taste} fan {n}": [item for item in items if item != items[n % 6]]
        for taste, items in shelves.items()
        for n in range(12)
    }
    histories["Ana"] = [item for items in shelves.values() for item in items[1:]]
    graph = Graph.from_histories(histories)
    flows = flows_of(Probe(train(graph, model).model), graph.user_index("Ana"))
    assert sorted(sorted(graph.item_ids[items]) for items in flows.grouped) == [
        items[1:] for items in shelves.values()
    ]
    for groups in flows.shares(graph.item_index("c0")).values():
        leader = max(groups, key=lambda group: group["share"])
        assert leader["share"] == pytest.approx(1)
        assert leader["name"].removeprefix("People near ").startswith("c")


def test_a_what_if_keeps_the_groups_and_moves_the_weight(run):
    probe, history = Probe(run.model), GRAPH.history(USER)
    before = flows_of(probe, USER)
    added, target = before.paths.targets[-1], before.paths.targets[0]
    items = np.append(np.setdiff1d(history, before.grouped[0]), added)
    after = flows_of(WhatIf(probe, USER, items), USER, target)
    assert [group.name for group in after.history[:4]] == [group.name for group in before.history]
    assert after.grouped[4].tolist() == [added]
    edges = normalised(after.graph.matrix)
    assert after.paths.totals == pytest.approx((edges @ edges.T @ edges)[USER, after.paths.targets])
    assert [group["size"] for group in flows_picture(after, {})["history"]][::4] == [0, 1]


def test_the_command_explains_a_history_and_a_what_if(run, command, tmp_path):
    def asked(*words):
        status, out, _ = command("explain", tmp_path / "run", *words, "--json")
        assert status == 0
        return json.loads(out)

    save_run(run, tmp_path / "run")
    items = GRAPH.item_ids[GRAPH.history(USER)[:3]].tolist()
    served = best(run, history=items)
    result = asked("--history", *items, "--item", served["item"])
    assert result["score"] == pytest.approx(served["score"], abs=1e-5)
    assert sum(result["by_group"].values()) == pytest.approx(served["score"], abs=1e-5)
    assert result["because"] == explain(run, history=items, item=served["item"]).because
    for reason in result["because"]:  # You are not among the people who are counted
        assert reason["users"] == GRAPH.item_degrees[GRAPH.item_index(reason["item"])]
    assert {reason["item"] for reason in result["because"]} <= set(items)

    item = best(run, user=NAME)["item"]
    reason = asked("--user", NAME, "--item", item)["because"][0]["item"]
    result = asked("--user", NAME, "--item", item, "--without", reason)
    assert reason not in [*result["by_history"], *(each["item"] for each in result["because"])]
    assert sum(result["by_group"].values()) + result["own"] == pytest.approx(result["score"], 1e-4)
    assert "By group" in command("explain", tmp_path / "run", "--user", NAME, "--item", item)[1]
    for words in ([], ["--user", NAME, "--history", item]):
        status, _, error = command("explain", tmp_path / "run", "--item", item, *words)
        assert (status, error) == (2, "Error: Give either --user or --history.\n")
    with pytest.raises(InputError, match="Name the item"):
        explain(run, NAME)


def test_a_model_that_follows_no_paths_gives_its_own_reason_first():
    why = explain(train(example("supper-club"), "ease"), "Ana", "Green curry")
    own = max(why.by_history, key=why.by_history.get)
    assert why.reason.startswith("EASE does not score by summing paths.")
    assert f"“{own}” adds most. The graph's evidence: Ana chose" in why.reason
    popular = train(example("supper-club"), "popularity")
    assert "adds most" not in explain(popular, history=["Dal"], item="Green curry").reason


def test_a_tag_that_carries_most_of_the_weight_is_told_first():
    graph = Graph.from_histories({"Ana": ["Ep 1"], "Ben": ["Ep 1", "Ep 2"]})
    graph = graph.with_links([], [("Ep 1", "Jazz"), ("Ep 2", "Jazz")], tag_kind="series")
    assert reason_in_words(trace_flows(graph.linked(0, 4), 0, [1]), 1).startswith(
        "It shares the series “Jazz” with 1 of Ana's items. Also, Ana chose “Ep 1”."
    )


def test_an_item_out_of_reach_says_so():
    graph = example("chain")
    flows = trace_flows(graph, 0, list(range(graph.n_items)))
    far = int(flows.paths.totals.argmin())
    assert (flows.because(far), flows.shares(far)) == ([], {"history": [], "people": []})
    assert reason_in_words(flows, far).startswith("No path of three hops")


def test_the_search_for_one_pair_finds_what_the_whole_search_does():
    graph = generate(60, 80, 0.03, tastes=4).graph
    distances = set()
    for item, node in enumerate(range(graph.n_users, graph.n_users + graph.n_items)):
        pair, whole = reach_between(graph, 0, item), reach_towards(graph, 0, node)
        distances.add(hops := whole.distances[node])
        assert pair.distances[node] == hops
        assert pair.walks[hops, node] == whole.walks[hops, node]
        assert pair.weights[hops, node] == pytest.approx(whole.weights[hops, node])
    assert distances >= {1, 3, 5}


@pytest.mark.parametrize(
    ("title", "short"),
    [
        ("The Gunslinger (The Dark Tower, #1)", "The Gunslinger"),
        ("Heat (1995)", "Heat (1995)"),
        ("Lord of the Rings: The Two Towers, The (2002)", "The Lord of the Rings: The Two Towers"),
        (
            "Star Wars: Episode V - The Empire Strikes Back (1980)",
            "Star Wars: Episode V - The Empire Strikes Back",
        ),
        (
            "Enamel bread bin with a lid and a handle (red)",
            "Enamel bread bin with a lid and a handle (red)",
        ),
        ("word " * 20, "word " * 11 + "word…"),
        ("長" * 70, "長" * 63 + "…"),
        ("7", "item 7"),
    ],
)
def test_titles_are_shortened_without_losing_their_sense(title, short):
    table = pd.DataFrame({"title": [title]}, index=["7"])
    assert short_title(Graph.from_pairs(["u"], ["7"]).with_item_table(table), 0) == short
