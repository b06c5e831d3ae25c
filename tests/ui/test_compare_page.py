from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from explorer.recommenders.plugins import load_plugin
from explorer.runs.make import train
from explorer.ui.navigation import script
from explorer.ui.pages.compare import depths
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
    assert not app.session_state["compare_more_models"]


def test_a_deleted_comparison_is_not_said_to_be_stopped():
    app = finished(visit("models", "noise"), deepest="1", seeds="1", set="steps=2")
    tab = app.session_state["state"]
    tab.visitor.delete(*(entry.id for entry in tab.workspace.comparisons(tab.dataset)))
    assert "Stopped" not in app.run().info[0].value
    assert app.button("compare_start").label == "Compare"


def test_depths_shows_the_figures_and_lists_that_were_scored(monkeypatch):
    drawn = {}
    monkeypatch.setattr(depths, "mount", lambda _, data, key, **__: drawn.update({key: data}))
    app = finished(visit("models", "noise"), deepest="2", seeds="2", set="steps=5")
    tab = app.session_state["state"]
    found = tab.workspace.comparison(tab.workspace.comparisons(tab.dataset)[0])
    table = found.users()
    line = table.loc[table["hits_k2"].idxmax()]
    tab.user_id, tab.link["compare"] = line["user"], "depths"
    assert not app.run().error
    for layers, column in enumerate(drawn["depth_lists"]["columns"]):
        hits = line[f"hits_k{layers}"]
        assert column["score"] == f"{found.depths[layers].recall:.4f}"
        assert column["note"] == f"{hits} of {line['test_items']} in top 20"
        users, items = found.depths[layers].run.model.embeddings()
        scores = (items @ users[tab.user]).detach().numpy()
        scores[found.bench.test.known.history(tab.user)] = -np.inf
        for each in drawn["depth_ranks"]["lines"]:
            rank = 1 + (scores > scores[each["item"]]).sum()
            assert 10 ** dict(each["points"])[layers] == pytest.approx(rank)
    assert len(drawn["depth_ranks"]["lines"]) == line["test_items"]
