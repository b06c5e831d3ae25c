"""Every view and panel of Explore, on awkward graphs and under every model, without a browser."""

import json
import threading
from itertools import cycle
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from explorer.editor.edits import from_lines
from explorer.editor.merging import carried_vectors
from explorer.explanation.smoothing import spectrum
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.recommenders.registry import MODELS, applies, card
from explorer.ui.pages.explore import results, too_deep
from explorer.ui.pages.explore.choices import PANELS, VIEWS
from explorer.workspace.dataset import Dataset

APP = Path(__file__).parents[2] / "app.py"
# Between them, these screens show each view and each panel.
SCREENS = list(zip(cycle(VIEWS), ("list", "edit", "arithmetic", "why", "newcomers", "model")))
AWKWARD = {
    "nothing": "",
    "users only": "a:\nb:",
    "items only": ": x, y",
    "no edge": "a:\n: x",
    "one edge": "a: x",
    "isolated nodes": "a:\nb: x, y\nc: y\n: z",
    "two components": "a: x, y\nb: y\nc: z, w\nd: w",
}


@pytest.fixture
def app(monkeypatch, tmp_path):
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))
    return AppTest.from_file(APP, default_timeout=120).run()


def show(app, **link):
    app.session_state["state"].link = link
    app.run()
    assert not app.exception, (link, app.exception[0].stack_trace)
    return app


def drawn(app, view):
    """The data that the browser is given for this view."""
    views = (json.loads(part.proto.json or "{}") for part in app.get("bidi_component"))
    return next((data for data in views if data.get("view") == view), None)


def rows(app):
    parts = app.get("bidi_component")
    return next(json.loads(p.proto.json)["rows"] for p in parts if p.proto.id.endswith("-top"))


def listed(app):
    return {row["title"]: row["score"] for row in rows(app)}


def text_of(app):
    return " ".join(part.value for part in (*app.markdown, *app.caption, *app.info)).replace(
        "\\", ""
    )


def use(app, lines):
    app.session_state["state"].use(Dataset("built", from_lines(lines), "built"))
    return app


@pytest.mark.parametrize("lines", AWKWARD.values(), ids=AWKWARD)
def test_awkward_graphs_show_every_screen(app, lines):
    assert {panel for _, panel in SCREENS} == set(PANELS)
    use(app, lines)
    for view, panel in SCREENS:
        assert not show(app, view=view, panel=panel).error
        assert not [e.value for e in show(app, view=view, panel=panel, you="x,z").error], view
        assert not show(app, view=view, panel=panel, without="x", **{"with": "z"}).error
    assert not show(app, view="hops", panel="arithmetic", start="typed", mix="last").error


def test_typed_vectors_make_the_list_for_you(app):
    use(app, "a: x, y\nb: y, z")
    app.session_state["state"].layers = 1
    show(app, start="typed", vectors="x: 2\ny: 3\nz: -1", you="x")
    # You receive ½·2/√(1·2), and at K=1 an item keeps half of its own vector.
    assert listed(app) == pytest.approx({"y": 1.5 / 2**0.5, "z": -0.5 / 2**0.5})


def test_held_out_items_are_listed_and_ticked(app):
    state = app.session_state["state"]
    state.use_example("recipes")
    state.model = "ease"
    show(app)
    assert all(job.wait(60) for job in state.jobs.under())
    learned, ticks = state.visitor.run_of(state.plan()).model.graph, 0
    for user in range(8):
        state.select_user(user)
        for row in rows(show(app, panel="list")):
            assert row["item"] not in learned.history(user)
            assert row["hit"] == (row["item"] in state.graph.history(user))
            ticks += row["hit"]
    assert ticks


def test_a_what_if_keeps_the_groups_before_any_training(app, monkeypatch):
    monkeypatch.setattr("explorer.ui.trained.shown", lambda: None)
    state = app.session_state["state"]
    state.use_example("recipes")
    state.select_user(int(state.graph.user_degrees.argmax()))
    before = drawn(show(app), "flows")
    state.take_out(before["history"][-1]["items"][-1:])
    after = drawn(app.run(), "flows")
    assert [g["items"] for g in after["history"]] == [g["items"] for g in before["history"]]
    assert after["history"][-1]["out"] == 1 and any(t["rankBefore"] for t in after["targets"])


def test_ids_with_commas_and_quotes_survive_the_address(app):
    state = app.session_state["state"]
    ids = ['a, "b"', "c\nd", "007"]
    state.use(Dataset("odd", Graph.from_histories({"You": ids, "v": ["007", "7"]}), "built"))
    state.like(map(state.graph.item_index, ids))
    address = state.address
    state.clear_subject()
    state.go(address)
    assert state.graph.item_ids[state.items_under("you")].tolist() == ids
    assert list(listed(app.run())) == ["7"]


def test_an_isolated_user_gets_the_popular_items_labelled_so(app):
    use(app, AWKWARD["isolated nodes"]).session_state["state"].select_user(0)
    assert "Most popular, as a has no edge" in text_of(show(app))
    assert [column["count"] for column in drawn(app, "hops")["columns"]] == [1]


def test_another_component_is_said_to_be_out_of_reach(app):
    assert "No path of up to 7 hops leads from a to" in text_of(
        show(use(app, AWKWARD["two components"]))
    )


@pytest.mark.parametrize("model", [name for name in MODELS if applies(name, example("chain"))])
def test_every_model_explains_what_it_can_and_says_what_it_cannot(app, model):
    app.session_state["state"].model = model
    text = text_of(show(app, view="graph", panel="why"))
    splits = app.button_group(key="explore_split").options
    assert ("History" in splits) == ("no exact split" not in text)
    assert bool(card(model).picture) == any(g.key == "explore_picture" for g in app.button_group)
    show(app, view="deep", panel="arithmetic")
    assert (drawn(app, "arithmetic") is not None) == ("Layer pairs" in splits)
    text = text_of(show(app, view="hops", panel="list"))
    assert drawn(app, "hops")["layers"] == (0 if card(model).no_layers or model == "pinsage" else 3)
    assert (card(model).no_map or "") in text
    assert bool(card(model).no_map) != any(
        each.proto.id.endswith("-map") for each in app.get("bidi_component")
    )


def test_a_link_with_nonsense_falls_back_to_the_first_screen(app):
    show(app, view="x", panel="y", layer="99", centre="item:gone", start="?", split="z", open=":")
    assert drawn(app, "hops")["layer"] == 3
    assert app.title[0].value.replace("\\", "") in (
        "Why is Ana offered Brownies?",
        "Why is Ana offered Trifle?",
    )


def test_editing_an_example_twice_keeps_both_results(app):
    state = app.session_state["state"]
    for lines in ("Ana: Dal\nBo: Rice", "Ana: Laksa\nBo: Rice"):
        state.use_example("supper-club")
        show(app, view="graph", panel="edit", tool="lines").text_area[0].set_value(lines)
        next(button for button in app.button if button.label == "Use these lines").click().run()
    assert {graph.name for graph in state.workspace.graphs()} == {
        "Supper club, edited",
        "Supper club, edited (2)",
    }
    state.select_user(1)
    app.button(key="undo").click().run()
    assert state.graph.digest == example("supper-club").digest
    app.button(key="redo").click().run()
    assert list(state.graph.item_ids) == ["Laksa", "Rice"]


def edit(app, change):
    """Change the graph by typing its lines again."""
    link = app.session_state["state"].link | {"panel": "edit", "tool": "lines"}
    box = show(app, **link).text_area(key="lines")
    box.set_value(change(box.value))
    return app.button(key="use_lines").click().run()


def test_hidden_likes_outlast_edits_and_undo(app):
    def likes():
        return set(map(tuple, state.dataset.test.pairs().to_numpy()))

    state = app.session_state["state"]
    all_likes = likes()
    edit(app, lambda lines: lines.replace("Ana:", "Zoe:"))
    assert likes() == {("Zoe" if user == "Ana" else user, item) for user, item in all_likes}
    assert any(row["hit"] for row in rows(show(app, panel="list")))
    edit(app, lambda lines: lines.replace("Zoe:", ":"))
    assert likes() == {(user, item) for user, item in all_likes if user != "Ana"}
    assert not edit(app, lambda _: "a: x, y\nb: y").error and state.dataset.test is None
    for _ in range(3):
        app.button(key="undo").click().run()
    assert likes() == all_likes


def test_typed_vectors_outlast_other_graphs_and_edits(app):
    state, linked = app.session_state["state"], {"vectors": "u1: 7\ni4: 2", "weights.3": "1 1 0 0"}
    state.use_example("chain")
    state.workspace.write_note("chain", "vectors", "*: 3")
    show(app, start="typed", mix="hand", **linked)
    for name in ("supper-club", "chain"):
        state.use_example(name)
        app.run()
    assert state.link.items() >= linked.items()
    assert state.workspace.note("chain", "vectors") == "*: 3"

    assert not edit(app, lambda lines: lines.replace(", i4", "")).error
    assert 'not used: "i4"' in text_of(app)
    app.button(key="undo").click().run()
    assert state.link["vectors"] == linked["vectors"] and "not used" not in text_of(app)


def test_a_typed_vector_stays_with_its_node_when_an_edit_shares_its_name():
    before, after = from_lines("7: x"), from_lines("7: x, 7")
    assert carried_vectors("*: 0\n7: 1", before, after) == "*: 0\nuser:7: 1"


@pytest.mark.parametrize("layers", [0, 1, 2])
def test_hops_draws_no_column_that_a_score_cannot_span(app, layers):
    app.session_state["state"].layers = layers
    app.session_state["state"].item_id = "Sushi"
    assert len(drawn(show(app), "hops")["columns"]) == 4
    assert "has 7 hops" in text_of(app)


def test_too_deep_claims_only_what_its_curve_shows(app):
    show(use(app, AWKWARD["two components"]), view="deep", start="random")
    assert app.subheader[0].value == "Users grow alike" and "in 2 pieces" in text_of(app)
    assert "no more alike" in show(app, view="deep", start="typed").subheader[0].value


def test_on_a_large_graph_a_slow_view_shows_progress_and_can_be_stopped(app, monkeypatch):
    def endless(_, advance):
        while not may_end.wait(0.01):
            advance(0.5)
        return spectrum(example("chain"))

    may_end, jobs = threading.Event(), app.session_state["state"].jobs
    monkeypatch.setattr(results, "QUICK_EDGES", 0)
    monkeypatch.setattr(too_deep, "spectrum", endless)
    app.session_state["state"].use_example("chain")
    show(app, view="deep").button(key="spectrum_stop").click().run()
    assert all(job.wait(60) for job in jobs.under())
    may_end.set()
    app.run().button(key="spectrum_again").click().run()
    assert all(job.wait(60) for job in jobs.under())
    assert "The bars count all 7." in text_of(app.run())
