from pathlib import Path

import numpy as np
from streamlit.testing.v1 import AppTest

from explorer.recommenders.plugins import load_plugin
from explorer.runs.make import train
from explorer.ui.navigation import script
from explorer.ui.pages.compare import launcher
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
    assert any(f"own\\, of {test.n_edges} edges" in each.value for each in app.caption)
    squashed.write_text(squashed.read_text() + "# edited")
    load_plugin(squashed)
    assert app.run().info[0].value.startswith("The plug-in has been edited since. **Squashed")


def test_a_comparison_that_ends_while_the_page_is_drawn_is_not_left_running(monkeypatch):
    app = visit("depth", "noise")
    tab, options = app.session_state["state"], launcher._options
    comparing = tab.jobs.start(("compare", tab.dataset.key), "", lambda job: job.stop.wait(60))

    def end_meanwhile(running):
        comparing.stop.set()
        assert comparing.wait(60)
        options(running)

    monkeypatch.setattr(launcher, "_options", end_meanwhile)
    assert not app.run().button("compare_start").disabled
    assert app.info[0].value.startswith("Stopped before")
