import json
from pathlib import Path

import pytest

from explorer.graph.graph import Graph
from explorer.lab.results import Direction
from explorer.ui.navigation import script
from explorer.ui.pages.lab.exercise_cards import EXERCISES
from explorer.ui.widgets.text import safe
from explorer.workspace.archive import archive_bytes, load_archive
from explorer.workspace.dataset import Dataset
from explorer.workspace.visitor import Visitor
from explorer.workspace.workspace import Workspace
from tests.ui.test_state import open_app

AWKWARD = {
    "no edges": {"a": []},
    "one edge": {"a": ["x"]},
    "users named as items": {"1": ["1", "2"], "2": ["1"], "3": []},
    "markup": {"![](x)": ["**x**", "$y$"], "<b>": ["**x**", ":red[z]"]},
}


def open_lab(**link):
    app, state = open_app(**link)
    app.switch_page(str(script("lab"))).run()
    assert not app.exception
    return app, state


@pytest.mark.parametrize("name", AWKWARD)
def test_cards_cope_with_awkward_graphs(name):
    app, state = open_lab()
    state.use(Dataset(name, Graph.from_histories(AWKWARD[name]), "built"))
    for card in ("loop", "deep", *EXERCISES):
        app.button(f"lab_open_{card}").click().run()
        for working in app.toggle:
            working.set_value(True).run()
        assert not app.exception, card
        assert app.text_input or app.info or app.button("lab_run")
        assert not any("![](x)" in text.value or "**x**" in text.value for text in app.markdown)


def test_a_link_restores_a_cards_choices_and_ignores_what_is_wrong():
    app, _ = open_lab(graph="chain", models="mf,nope", policies="quota", rounds="3", quota="7")
    assert app.button_group("lab_models").value == ["mf"]
    assert (app.selectbox("lab_rounds").value, app.selectbox("lab_quota").value) == ("3", "0.7")
    app, _ = open_lab(graph="chain", card="reach", to="user:u3")
    assert app.selectbox("lab_to").value == "user:u3"


def test_a_large_graph_offers_a_small_one_for_exercises():
    app, state = open_lab(graph="noise", card="layer")
    assert "too large" in app.info[0].value
    app.button("lab_example").click().run()
    assert state.dataset.name == "chain" and app.title[0].value == "A layer-1 embedding"


@pytest.mark.parametrize("link", [{"card": "leak"}, {"models": "popularity", "rounds": "3"}])
def test_a_result_and_its_prediction_outlast_the_app(link):
    def charts():
        figures = (json.loads(part.proto.json).get("figure") for part in app.get("bidi_component"))
        traces = (trace for figure in filter(None, figures) for trace in json.loads(figure)["data"])
        return [value for trace in traces for value in trace["y"]]

    def finding():
        return [text.value for text in app.markdown if "you predicted" in text.value]

    app, state = open_lab(graph="noise", **link)
    empty = charts()
    app.button_group(f"lab_prediction_{link.get('card', 'loop')}").set_value(Direction.HIGHER)
    app.button("lab_run").click().run()
    (job,) = state.jobs.under()
    job.wait()
    app.run()
    drawn, said = charts(), finding()
    assert len(drawn) > len(empty) and "As you predicted" in said[0]

    restarted = Workspace()
    load_archive(restarted, archive_bytes(state.workspace))
    state.visitor = Visitor(restarted)
    app.run()
    assert (charts(), finding()) == (drawn, said)
    app.button("lab_reset").click().run()
    assert (charts(), finding()) == (empty, [])


def test_results_that_0_2_0_stored_are_shown():
    notes = json.loads((Path(__file__).parents[1] / "lab/saved/0.2.0.json").read_text())
    app, state = open_lab(graph="noise", models="popularity", rounds="3")
    for card, (name, result) in zip(("loop", "leak"), notes.items(), strict=True):
        state.workspace.write_note("noise", name, json.dumps(result))
        app.button(f"lab_open_{card}").click().run()
        assert any(safe(result["finding"][1]) in text.value for text in app.markdown)
        assert not app.error
    assert app.metric[0].value == f"{result['sides'][0]['scores'][0]:.3f}"
