from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from explorer.datasets.examples import example
from explorer.runs.library import keep_run
from explorer.runs.make import train
from explorer.ui import hosting
from explorer.ui.navigation import script
from explorer.ui.widgets import list_export

APP = Path(__file__).parents[2] / "app.py"


def visit(view, graph="chain"):
    app = AppTest.from_file(str(APP), default_timeout=120)
    app.query_params.update(graph=graph, compare=view)
    return app.run().switch_page(str(script("compare"))).run()


@pytest.mark.parametrize("shared", [False, True])
def test_saved_runs_are_offered_on_loopback_only(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))
    monkeypatch.setattr(hosting, "is_shared", lambda: shared)
    keep_run(train(example("chain"), steps=1), "Private")
    app = visit("saved")
    assert any("Private" in text.value for text in app.markdown) != shared
    assert any(box.key == "library_path" for box in app.text_input) != shared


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
    tab.visitor.rename(tab.visitor.entry(run).id, "Mine")
    assert "Popularity, Mine" in set(app.run().dataframe[0].value["Model"])


@pytest.mark.parametrize("path", ["~no-such-account/run", "x" * 300], ids=["home", "long"])
def test_a_folder_that_cannot_be_opened_gets_a_message(path, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))
    app = visit("saved")
    app.text_input("library_path").set_value(path)
    app.button("library_open_path").click().run()
    assert app.error and not app.exception


def test_long_downloads_are_made_by_a_job(monkeypatch):
    monkeypatch.setattr(list_export, "QUICK_SCORES", 0)
    app = visit("export", "chain")
    app.button("export_start").click().run()
    (job,) = app.session_state["state"].jobs.under("export")
    assert job.wait(60) and job.result.decode("utf-8-sig").startswith("user,rank,item")
    assert "export_start" not in {button.key for button in app.run().button}
    app.number_input("export_top").set_value(2).run()
    assert app.button("export_start")
