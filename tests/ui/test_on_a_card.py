"""The pages keep CUDA's rules about where tensors live. A view that breaks one logs a failure."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from explorer.ui.navigation import script
from explorer.ui.pages.compare.page import VIEWS as COMPARE_VIEWS
from explorer.ui.pages.explore.choices import PANELS, VIEWS
from explorer.workspace import jobs
from tests.gpu.pretend_card import pretend_card

APP = Path(__file__).parents[2] / "app.py"


@pytest.fixture
def card(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))
    with pretend_card() as card:
        yield card
        jobs._finish_all()


def finished(app):
    """Run the page again until it has no work left."""
    while running := [job for job in app.run().session_state["state"].jobs.under() if job.running]:
        for job in running:
            job.wait(120)
            assert not job.error
    assert not app.exception and not app.error
    return app


def visit(graph, page):
    app = AppTest.from_file(str(APP), default_timeout=120)
    app.query_params["graph"] = graph
    return finished(app.run().switch_page(str(script(page))))


@pytest.mark.parametrize("graph", ["supper-club", "recipes"])
def test_explore(graph, card):
    app = visit(graph, "explore")
    state = app.session_state["state"]
    for name, value in [*(("view", each) for each in VIEWS), *(("panel", each) for each in PANELS)]:
        state.choose(name, value)
        finished(app)
    assert card.graphs


def test_train(card):
    app = visit("supper-club", "train")
    app.session_state["state"].choose("pace", "Full speed")
    app.button(key="play").click()
    said = " ".join(part.value for part in (*finished(app).markdown, *app.caption))
    assert "Trained in" in said and "on the Pretend card." in said


def test_compare(card):
    app = visit("dinner-party", "compare")
    for view in COMPARE_VIEWS:
        app.session_state["state"].choose("compare", view)
        finished(app)
    assert card.graphs
