from pathlib import Path

from streamlit.testing.v1 import AppTest

from explorer.runs.make import train
from explorer.ui.navigation import script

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
