import html
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.page import items
from explorer.page.privacy import Privacy
from tests.page.shop import MARKUP, RARE, SECRET, data_of, everything, shop

NAMED = f"{SECRET}-007"


@pytest.fixture(scope="module")
def graph():
    return shop()


@pytest.fixture(scope="module")
def comparison(graph):
    lists = pd.DataFrame({"user": graph.user_ids[2:], "item": "i5", "rank": 1})
    is_test = np.arange(graph.n_edges) % 7 == 0
    edges = {"test": graph.keep_edges(is_test), "lists": {"Ours": lists}}
    quick = {"layers": [3], "seeds": 1, "trials": 1, "steps": 20}
    return explorer.compare(graph.keep_edges(~is_test), **edges, **quick)


@pytest.fixture(scope="module")
def run(graph):
    return explorer.train(graph, steps=20, choose=(), friend_weight=1)


def ids_in(page):
    return set(re.findall(rf"{SECRET}-\d+", everything(page)))


def framed(result):
    return html.unescape(re.search('srcdoc="([^"]*)"', result._repr_html_())[1])


def test_no_page_holds_a_users_id_dot_or_rare_item(run, comparison):
    for page in (explorer.show(run).html, explorer.show(comparison).html, framed(run)):
        data = data_of(page)
        fixed = data["map"]["fixed"]
        assert not ids_in(page) and RARE not in repr([fixed["names"], data.get("examples")])
        assert fixed["users"] == 0 and fixed["degrees"].min() >= 5 and MARKUP in fixed["names"]
        assert MARKUP not in page


def test_a_named_user_is_the_only_one_in_the_page(run, comparison):
    for result in (run, comparison):
        page = explorer.show(result, users=[NAMED]).html
        assert ids_in(page) == {NAMED}
        assert data_of(page)["map"]["fixed"]["users"] == 1
    item = explorer.recommend(run, NAMED)["item"][0]
    page = framed(explorer.explain(run, NAMED, item))
    assert ids_in(page) == {NAMED} and data_of(page)["flows"]["targets"]
    with pytest.raises(explorer.InputError, match="nobody"):
        explorer.show(run, users=["nobody"])


def test_flows_have_true_counts_of_five_people_or_more_and_none_below(run, graph):
    holders = [set(graph.users[graph.items == item]) for item in range(graph.n_items)]
    hidden = 0
    for example in data_of(explorer.show(run, NAMED, history=["i2", "i3"]).html)["examples"]:
        flows = example["depths"][0]["flows"]
        for at, first in enumerate(flows["firsts"]):
            for column, also in enumerate(first.get("also", ())):
                shared = len(holders[first["item"]] & holders[flows["targets"][column]["item"]])
                assert also == (shared if shared >= 5 else "under 5")
                sources = [dict(each["from"]) for each in flows["middles"] if each["to"][column]]
                assert shared >= 5 or not any(at in each for each in sources)
                hidden += 0 < shared < 5
        counts = [n for group in flows["people"] for n in (group["size"], *group["chose"])]
        assert all(count == "under 5" or count >= 5 for count in counts)
        assert all(set(middle) == {"group", "from", "to"} for middle in flows["middles"])
    assert hidden


def test_small_counts_and_ids_are_kept_out_of_the_words(run, graph):
    privacy = Privacy(graph, [])
    assert privacy.counts((3, 40, 117)) == ["under 5", "about 40", "about 120"]
    assert privacy.counts((0, 5, 1200)) == ["0", "5", "1,200"]
    said = "For {} users, 13 users, 1,003 users and items with 1–2 users. New users: {}."
    assert privacy.sentence(said.format(3, 2)) == said.format("under 5", "under 5")
    run.record.source = ["shop.csv", "--drop", f"user={NAMED}", "--keep", "country=UK"]
    assert "user=…" in privacy.command(run) and "country=UK" in privacy.command(run)
    assert not ids_in(explorer.show(run).html)


def test_only_built_in_examples_and_graphs_with_everyone_named_show_everyone():
    club = explorer.load("supper-club").graph
    assert "Ana" in data_of(explorer.show(explorer.train(club)).html)["map"]["fixed"]["names"]
    lacking = np.setdiff1d(np.arange(club.n_items), club.history(0))[:1]
    own = explorer.train(club.add_edges(np.array([0]), lacking))
    assert "Ana" not in data_of(explorer.show(own).html).__repr__()
    assert "Ana" in data_of(explorer.show(own, club.user_ids).html)["map"]["fixed"]["names"]


def test_the_matrices_rank_a_basket_as_recommend_does_at_every_depth(comparison):
    data = data_of(explorer.show(comparison).html)
    ids, basket = np.array(data["map"]["fixed"]["itemIds"]), [3, 7, 8, 30]
    for scorer, result in zip(data["scorers"], comparison.depths.values(), strict=True):
        sends, receives = (scorer[name].reshape(len(ids), -1) for name in ("sends", "receives"))
        scores = pd.Series(receives @ sends[basket].sum(0, float), ids).drop(ids[basket])
        expected = explorer.recommend(result.run, history=ids[basket], only=ids)["item"]
        assert scores.nlargest(10).index.tolist() == expected.tolist()


def test_a_large_page_keeps_the_best_known_items_and_says_how_many(run, graph, monkeypatch):
    monkeypatch.setattr(items, "MOST_ITEMS", 30)
    page = explorer.show(run).html
    assert "the 30 best-known items of 120" in page
    assert sorted(data_of(page)["map"]["fixed"]["degrees"]) == sorted(graph.item_degrees)[-30:]


@pytest.mark.parametrize("model", ["ease", "blend"])
def test_a_model_that_the_browser_cannot_score_still_has_its_examples(graph, model):
    settings = {"steps": 5} if model == "blend" else {}
    page = explorer.show(explorer.train(graph, model, **settings)).html
    assert data_of(page)["examples"] and "Try it yourself" not in page


def test_the_commands_name_users_only_for_a_page(run, command, tmp_path):
    explorer.save_run(run, "run")
    assert command("export", "run", "--map", "page.html", "--user", NAMED)[0] == 0
    assert ids_in((tmp_path / "page.html").read_text("utf-8")) == {NAMED}
    assert "--map FILE.html" in command("export", "run", "--map", "a.png", "--user", NAMED)[2]
    assert "--out" in command("compare", "noise", "--user", "u1")[2]
    assert "nobody" in command("compare", "noise", "--out", "a.html", "--user", "nobody")[2]


@pytest.mark.slow
def test_the_builder_and_the_launcher_do_not_import_streamlit():
    script = "import sys, explorer; explorer.show, explorer.app; exit('streamlit' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
