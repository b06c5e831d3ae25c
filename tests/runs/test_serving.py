"""Lists that can ship: filters, unknown ids, baskets, repeats and neighbours."""

import json
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.errors import InputError, Note
from explorer.graph.graph import Graph
from explorer.progress import SILENT
from explorer.recommenders.registry import MODELS
from explorer.runs.serving import everyones_lists
from explorer.runs.workers import Workers
from explorer.testing import planted, suited
from explorer.training.executor import Executor

GRAPH = planted()
IN_A = set(GRAPH.item_ids[GRAPH.categories == "a"])


@cache
def run_of(name):
    steps = {"steps": 30} if issubclass(MODELS[name], explorer.GradientRecommender) else {}
    return explorer.train(suited(GRAPH, name), name, device="cpu", **steps)


def lists(table, by="user", of="item"):
    return table.groupby(by)[of].agg(list).to_dict()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("asked", [{}, {"history": ["1i0"]}, {"user": "0u1", "history": ["1i0"]}])
def test_filters_apply_before_the_top_n(name, asked):
    only, exclude = set(GRAPH.item_ids[3:]), {"0i4", "1i1", "2i2"}
    whole = explorer.recommend(run_of(name), top=GRAPH.n_items, **asked)
    expected = whole[whole["item"].isin(IN_A & only - exclude)].groupby("user").head(3)
    found = explorer.recommend(
        run_of(name), top=3, exclude=exclude, only=only, category="A", **asked
    )
    assert lists(found) == lists(expected)
    assert set(found["rank"]) == {1, 2, 3}


class Backwards(Executor):
    """Everything travels as bytes, and the last task is the first to finish."""

    def run(self, shared, next_task, stop):
        shared, tasks = pickle.loads(pickle.dumps((shared, list(iter(next_task, None)))))
        return (task(shared, stop) for task in reversed(tasks))


@pytest.mark.filterwarnings("ignore::explorer.errors.Note")
@pytest.mark.parametrize("name", MODELS)
def test_workers_give_every_model_the_lists_of_one_process(name):
    run, chosen = run_of(name), {"category": "a", "exclude": ["0i4"], "allow_repeats": True}
    rows, pieces = everyones_lists(run, 20, SILENT, Workers(Backwards(), "cpu", 3), **chosen)
    whole = explorer.recommend(run, top=20, **chosen)
    pd.testing.assert_frame_equal(pd.concat(pieces, ignore_index=True), whole, atol=1e-5)
    assert rows == len(whole)


def test_an_item_is_in_each_of_its_categories():
    items = pd.DataFrame({"item": list("xyz"), "category": ["Hot|Soup", "Soup", "Hot"]})
    graph = explorer.load(Graph.from_histories({"a": "w", "b": "xyz"}), items).graph
    run = explorer.train(graph, "popularity")
    assert set(explorer.recommend(run, "a", category="Soup")["item"]) == {"x", "y"}
    with pytest.raises(InputError, match=r'"Cold"\. There are "Hot", "Soup"'):
        explorer.recommend(run, category="Cold")
    with pytest.raises(InputError, match="No item passes"):
        explorer.recommend(run, only=[])


def test_an_unknown_user_gets_the_fallback_and_spoils_no_batch():
    run = run_of("lightgcn")
    with pytest.warns(Note, match='no such user: "nobody"') as notes:
        table = explorer.recommend(run, ["0u1", "nobody", "0u1", "2u2"], GRAPH.n_items)
    assert notes[0].filename == __file__
    assert table["user"].unique().tolist() == ["0u1", "nobody", "2u2"]
    assert lists(table)["nobody"] == lists(explorer.recommend(run, "-u", GRAPH.n_items))["-u"]
    assert lists(table)["2u2"] == lists(explorer.recommend(run, "2u2", GRAPH.n_items))["2u2"]


@pytest.mark.parametrize("asked", [17850, 17850.0, "17850", "17850.0", np.float64(17850)])
def test_a_whole_number_finds_its_id_however_it_was_written(asked):
    for written in ("17850", "17850.0"):
        run = explorer.train(Graph.from_histories({written: "x", "9": "xy"}), "popularity")
        assert explorer.recommend(run, asked)[["user", "item"]].values.tolist() == [[written, "y"]]
    both = Graph.from_histories({"17850": "x", "17850.0": "y"})
    assert both.user_ids[both.user_index(asked)] == str(asked)


@pytest.mark.parametrize("name", ["lightgcn", "ease"])
def test_a_basket_joins_a_known_users_taste(name):
    basket = ["1i0", "1i1", "1i2"]
    table = explorer.recommend(run_of(name), "0u1", 8, history=basket)
    assert set(table["item"].str[0]) == {"0", "1"} and set(table["basis"]) == {"basket"}
    assert not set(table["item"]) & {
        *basket,
        *GRAPH.item_ids[GRAPH.history(GRAPH.user_index("0u1"))],
    }


def shop():
    """Everyone buys milk weekly and tea fortnightly, had a lamp long ago, and tries others."""
    rng, rows = np.random.default_rng(0), []
    for user in range(12):
        rows += [(user, "lamp", 0)]
        for week in range(1, 20):
            items = ["milk", *["tea"] * (week % 2), f"other {rng.integers(40)}"]
            rows += [(user, item, week) for item in items]
    users, items, weeks = zip(*rows, strict=True)
    return Graph.from_pairs(users, items, np.array(weeks))


def test_repeats_go_by_count_and_recency_and_are_labelled():
    run = explorer.train(shop(), "ease")
    table = explorer.recommend(run, "3", 25, allow_repeats=True)
    own = set(run.data.item_ids[run.data.history(3)])
    assert table["item"][:2].tolist() == ["milk", "tea"] and "lamp" not in set(table["item"])
    assert (table["basis"] == "repeat").tolist() == table["item"].isin(own).tolist()
    new = table.query("basis == 'model'")["item"].tolist()
    assert new and new == explorer.recommend(run, "3", len(new))["item"].tolist()
    assert explorer.recommend(run, "3", 1, allow_repeats=True, exclude="milk")["item"][0] == "tea"


@pytest.mark.parametrize("name", ["lightgcn", "ease"])
def test_neighbours_are_by_cosine(name):
    run = run_of(name)
    vectors = run.model.embeddings()
    rows = vectors.items.numpy() if vectors else GRAPH.matrix.T.toarray()
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
    cosines = pd.DataFrame(rows @ rows.T, GRAPH.item_ids, GRAPH.item_ids)
    with pytest.warns(Note, match='"-i"'):
        assert explorer.similar(run, "-i").empty
    table = explorer.similar(run, top=3)
    assert len(table) == 3 * (GRAPH.n_items - 1)
    for item, found in table.groupby("item"):
        best = cosines[item].drop([item, "-i"]).nlargest(3)
        np.testing.assert_allclose(found["score"], best, atol=1e-5)
        np.testing.assert_allclose(cosines[item][found["neighbour"]], best, atol=1e-5)


def test_the_commands(command):
    explorer.save_run(run_of("lightgcn"), "run")
    Path("fees.txt").write_text("\r\n".join(["0i0", " 0i1 ", "", "gone"]), "utf-16")
    users = ("--user", "0u1", "--user", "0u2", "--user", "who")
    status, output, errors = command("recommend", "run", *users, "--exclude", "fees.txt", "--json")
    table = pd.DataFrame(json.loads(output)["recommendations"])
    assert (status, list(lists(table))) == (0, ["0u1", "0u2", "who"])
    assert not set(table["item"]) & {"0i0", "0i1"}
    assert 'to exclude: "gone"' in errors and 'no such user: "who"' in errors
    output = command("similar", "run", "--item", "0i0", "--only", "fees.txt", "--json")[1]
    assert [(row["item"], row["neighbour"]) for row in json.loads(output)["neighbours"]] == [
        ("0i0", "0i1")
    ]
    assert command("recommend", "run", "--exclude", "none.txt")[0] == 2
    assert command("recommend", "run", "--only", "fees.txt", "--out", "fees.txt")[0] == 2
