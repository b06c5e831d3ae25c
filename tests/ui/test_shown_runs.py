"""Each view of Explore shows the run, and the weights, that the page names."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from explorer.editor.edits import from_lines
from explorer.runs.make import train
from explorer.ui.pages.explore import depths, maps, panels
from explorer.workspace.dataset import Dataset

APP = str(Path(__file__).parents[2] / "app.py")


@pytest.fixture
def explore(monkeypatch):
    """Draws Depths beside Top 5. Returns the column at K=2, and the list's scores."""
    drawn = {}
    monkeypatch.setattr(depths, "diagram", lambda view, **_: drawn.update(view))
    monkeypatch.setattr(
        maps, "show_depth_maps", lambda _, probes, *__, **___: drawn.update(by=probes)
    )
    monkeypatch.setattr(panels, "top_list", lambda _, __, scores, **___: drawn.update(top=scores))
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update(graph="supper-club", k="2", view="depths", panel="list")

    def draw():
        app.run()
        column = drawn["depths"][2]
        assert [row["score"] for row in column["list"]] == pytest.approx(list(drawn["top"]))
        return column | {"basis": drawn["by"][2][1]}

    draw.app, draw.state = app.run(), app.session_state["state"]
    return draw


def test_depths_shows_the_visitors_own_run_and_weights_at_their_k(explore):
    state, usual = explore.state, explore()
    state.workspace.add_run(state.dataset, train(state.graph, layers=2, steps=3))
    own = explore()
    assert own["basis"] == "run 1" and own["list"] != usual["list"]
    state.link |= {"mix": "hand", "weights.2": "0, 0, 5"}
    assert explore()["basis"] == "your layer weights"


def test_a_user_with_no_edge_has_one_list(explore):
    explore.state.use(Dataset("Mine", from_lines("a:\nb: x, y\nc: y, z"), "built"))
    explore.state.user_id = "a"
    assert explore()["list"][0]["name"] == "y"
