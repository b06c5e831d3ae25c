import json
from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from explorer.recommenders.plugins import load_plugin
from explorer.runs.make import train
from explorer.ui.navigation import script
from explorer.ui.pages.compare import depths, views
from explorer.ui.pages.compare.page import VIEWS
from explorer.ui.widgets.text import safe
from explorer.workspace.archive import load_archive
from explorer.workspace.dataset import Dataset

APP = Path(__file__).parents[2] / "app.py"


def visit(view, graph="chain"):
    app = AppTest.from_file(str(APP), default_timeout=120)
    app.query_params.update(graph=graph, compare=view)
    return app.run().switch_page(str(script("compare"))).run()


def test_the_visitors_runs_are_ranked_together_only_on_one_split():
    app = visit("models", "noise")
    tab = app.session_state["state"]
    for model, seed in (("ease", 1), ("itemknn", 0), ("popularity", 0)):
        tab.workspace.add_run(tab.dataset, train(tab.graph, model, seed=seed, refit=False))
    tab.workspace.add_run(tab.dataset, train(tab.graph, "userknn"))  # refitted, and the newest
    ranked = set(app.run().dataframe[0].value["Model"])
    assert {"ItemKNN, run 2", "Popularity, run 3"} <= ranked
    assert "EASE" not in str(ranked)
    assert any(caption.value.startswith("Left out: 2 of") for caption in app.caption)


def test_a_run_is_ranked_under_its_present_name():
    app = visit("models", "noise")
    tab = app.session_state["state"]
    run = train(tab.graph, "popularity", refit=False)
    tab.workspace.add_run(tab.dataset, run)
    assert "Popularity, run 1" in set(app.run().dataframe[0].value["Model"])
    tab.workspace.rename(tab.visitor.entry(run).id, "Mine")
    assert "Popularity, Mine" in set(app.run().dataframe[0].value["Model"])


def test_a_plugin_is_compared_on_the_datas_own_test_until_it_is_edited(squashed):
    load_plugin(squashed)
    app = visit("models", "noise")
    tab = app.session_state["state"]
    is_test = np.arange(tab.graph.n_edges) % 20 == 0
    earlier, test = tab.graph.keep_edges(~is_test), tab.graph.keep_edges(is_test)
    tab.use(Dataset("mine", earlier, "upload", test=test))
    tab.link |= {"deepest": "1", "seeds": "1", "set": "steps=2"}
    app.run().button("compare_start").click().run()
    assert all(job.wait(60) for job in tab.jobs.under("compare"))
    assert "Squashed at K=3" in set(app.run().dataframe[0].value["Model"])
    assert any(f"own\\, of {test.n_edges} edges" in each.value for each in app.markdown)
    squashed.write_text(squashed.read_text() + "# edited")
    load_plugin(squashed)
    assert app.run().info[0].value.startswith("The plug-in has been edited since. **Squashed")


def finished(app, **link):
    tab = app.session_state["state"]
    tab.link |= link
    app.run().button("compare_start").click().run()
    assert all(job.wait(60) for job in tab.jobs.under("compare"))
    return app.run()


def test_opening_a_comparison_restores_its_options():
    app = finished(visit("models", "noise"), deepest="2", seeds="2", set="steps=2")
    tab = app.session_state["state"]
    (first,) = tab.workspace.comparisons(tab.dataset)
    tab.seed = 1
    finished(app, deepest="1", seeds="1", set="steps=3", more="userknn")
    app.selectbox("shown_comparison").set_value(first.id).run()
    assert (app.text_input("compare_set").value, tab.seed) == ("steps=2", 0)
    assert (app.session_state["compare_deepest"], app.session_state["compare_seeds"]) == (2, 2)
    assert not app.session_state["compare_more"]


def test_a_deleted_comparison_is_not_said_to_be_stopped():
    app = finished(visit("models", "noise"), deepest="1", seeds="1", set="steps=2")
    tab = app.session_state["state"]
    tab.visitor.delete(*(entry.id for entry in tab.workspace.comparisons(tab.dataset)))
    assert "Stopped" not in app.run().info[0].value
    assert app.button("compare_start").label == "Compare"


@pytest.fixture
def drawn(monkeypatch):
    """The data of the lists and charts on the page, by key."""
    found = {}
    monkeypatch.setattr(depths, "mount", lambda _, data, key, **__: found.update({key: data}))
    monkeypatch.setattr(views, "chart", lambda figure, key, **_: found.update({key: figure}))
    return found


def view(app, name, **link):
    app.session_state["state"].link |= {"compare": name} | link
    assert not app.run().error and not app.exception
    return app


def test_every_view_and_the_report_agree_with_the_command(drawn, command):
    words = "--layers", "1-2", "--seeds", 2, "--set", "steps=30", "--out", "report.html", "--json"
    facts = json.loads(command("compare", "noise", *words)[1])
    report = Path("report.html").read_text("utf-8")
    recalls = {row["title"]: row["recall@20"] for row in facts["results"]}
    at_depths = [row for row in facts["results"] if row["model"] == "lightgcn"]
    app = finished(visit("models", "noise"), deepest="2", seeds="2", set="steps=30")

    assert safe(facts["sentence"]) in app.info[0].value and facts["sentence"] in report
    table = app.dataframe[0].value.set_index("Model")
    assert table.loc[list(recalls), "Recall@20"].to_dict() == pytest.approx(recalls)
    assert all(f"{recall:.4f}" in report for recall in recalls.values())

    view(view(app, "depth"), "depths")
    curve, ranked = drawn["depth_chart"]["data"][0], drawn["ranking"]
    assert curve["y"] == pytest.approx([row["recall@20"] for row in at_depths])
    names = ranked["layout"]["yaxis"]["ticktext"]
    assert ranked["data"][0]["x"] == pytest.approx([recalls[name] for name in names])
    scores = [column["score"] for column in drawn["depth_lists"]["columns"]]
    assert scores == [f"test Recall@20 {row['recall@20']:.4f}" for row in at_depths]
    assert drawn["depth_lists"]["chosen"] == facts["gain"]["layers"]

    # The race's curves end at the figures by which K is chosen.
    view(app, "depths", **{"runs.replay": "16"})
    ends = [line["points"][-1][1] for line in drawn["depth_curves"]["lines"]]
    assert ends == pytest.approx([row["validation_recall@20"] for row in at_depths])

    assert safe(facts["advice"]["sentence"]) in view(app, "advice").markdown.values
    tally = "{better} users get more hits in their top 20, {worse} fewer".format(**facts["users"])
    assert any(safe(tally) in text for text in view(app, "gains").markdown.values)
    assert len(app.dataframe[0].value) == facts["users"]["better"]


def test_every_view_opens_a_comparison_of_0_2_0(drawn):
    saved = Path(__file__).parents[1] / "workspace" / "saved"
    expected = json.loads((saved / "0.2.0.json").read_text())["recalls"]
    app = visit("models")
    tab = app.session_state["state"]
    load_archive(tab.workspace, (saved / "0.2.0.zip").read_bytes())
    datasets = (tab.workspace.dataset(graph.id) for graph in tab.workspace.graphs())
    tab.use(next(filter(tab.workspace.comparisons, datasets)))
    table = view(app, "models").dataframe[-1].value.set_index("Model")
    assert table.loc[list(expected), "Recall@20"].to_dict() == pytest.approx(expected)
    for name in VIEWS:
        assert view(app, name).session_state["compare_view"] == name
    view(app, "depths", **{"runs.beside": "today.csv"})
    assert drawn["depth_lists"]["columns"][-1]["score"].endswith(f"{expected['today.csv']:.4f}")


def test_depths_shows_the_lists_and_ranks_that_were_scored(drawn):
    app = finished(visit("models", "noise"), deepest="2", seeds="2", set="steps=5")
    tab = app.session_state["state"]
    found = tab.workspace.comparison(tab.workspace.comparisons(tab.dataset)[0])
    table = found.users()
    line = table.loc[table["hits_k2"].idxmax()]
    tab.user_id, tab.link["compare"] = line["user"], "depths"
    assert not app.run().error
    for layers, column in enumerate(drawn["depth_lists"]["columns"]):
        hits = line[f"hits_k{layers}"]
        assert column["note"] == f"This user: {hits} of {line['test_items']} in top 20"
        users, items = found.depths[layers].run.model.embeddings()
        scores = (items @ users[tab.user]).detach().numpy()
        scores[found.bench.test.known.history(tab.user)] = -np.inf
        for each in drawn["depth_ranks"]["lines"]:
            rank = 1 + (scores > scores[each["item"]]).sum()
            assert 10 ** dict(each["points"])[layers] == pytest.approx(rank)
    assert len(drawn["depth_ranks"]["lines"]) == line["test_items"]
