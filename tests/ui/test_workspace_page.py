"""The Workspace page and the export panel, without a browser."""

import gc
import io
import threading
import time
import weakref
from pathlib import Path

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from explorer.comparison.request import Sweep
from explorer.comparison.sweep import compare
from explorer.graph.examples import example
from explorer.runs.library import keep_run, read_library
from explorer.runs.make import train
from explorer.ui import hosting
from explorer.ui.navigation import script
from explorer.ui.pages.workspace import opening
from explorer.ui.widgets import list_export
from explorer.workspace import visitor
from explorer.workspace.dataset import Dataset
from explorer.workspace.workspace import Workspace
from tests.ui.test_data_page import RATINGS, upload

APP = Path(__file__).parents[2] / "app.py"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "PATIENCE", 60)
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))


def visit(page="workspace"):
    return AppTest.from_file(APP, default_timeout=120).run().switch_page(str(script(page))).run()


def button(app, start):
    return next(each for each in app.button if (each.key or "").startswith(start))


def finish(app):
    for job in app.session_state["state"].jobs.under():
        assert job.wait(60)
    return app.run()


@pytest.mark.parametrize("shared", [False, True])
def test_saved_runs_are_the_owners_alone(shared, monkeypatch):
    monkeypatch.setattr(hosting, "is_shared", lambda: shared)
    keep_run(train(example("chain"), steps=1), "Private")
    app = visit()
    assert any("Private" in text.value for text in app.markdown) != shared
    assert any(box.key == "library_path" for box in app.text_input) != shared


def test_a_run_that_is_also_a_folder_is_listed_renamed_and_deleted_as_one():
    keep_run(train(example("chain"), steps=1))
    app = button(visit(), "open_run").click().run().switch_page(str(script("workspace"))).run()
    (name,) = (box for box in app.text_input if box.key.startswith("name_run"))
    name.set_value("Mine").run()
    entries = app.session_state["state"].workspace.entries.values()
    assert {*(m.record.name for m in read_library().runs.values())} == {"Mine"}
    assert [entry.name for entry in entries if entry.kind == "run"] == ["Mine"]
    button(app, "delete_run").click().run()
    assert not read_library().runs and not any("Mine" in text.value for text in app.markdown)


@pytest.mark.parametrize("path", ["~no-such-account/run", "x" * 300], ids=["home", "long"])
def test_a_folder_that_cannot_be_opened_gets_a_message(path):
    app = visit()
    app.text_input("library_path").set_value(path)
    app.button("library_open_path").click().run()
    assert app.toast and not app.exception


@pytest.mark.parametrize("meanwhile", ["wait", "stop", "leave"])
def test_a_slow_opening_shows_progress_and_leads_on_only_if_waited_for(meanwhile, monkeypatch):
    ready, read = threading.Event(), opening.open_run
    monkeypatch.setattr(opening, "PATIENCE", 0)
    monkeypatch.setattr(opening, "open_run", lambda folder: ready.wait(60) and read(folder))
    keep_run(train(example("chain"), "ease"))
    app = button(visit(), "open_run").click().run()
    state = app.session_state["state"]
    assert any("Opening the run in" in text.value for text in app.markdown)
    if meanwhile == "stop":
        button(app, "stop_").click().run()
    elif meanwhile == "leave":
        app.switch_page(str(script("data"))).run().switch_page(str(script("workspace"))).run()
    ready.set()
    stayed = finish(app).title[0].value == "What is kept for me?"
    assert (stayed, state.model) == ((False, "ease") if meanwhile == "wait" else (True, "lightgcn"))
    assert bool(state.workspace.entries) == (meanwhile != "stop")


@pytest.mark.parametrize("kind", ["graph", "run", "comparison"])
def test_a_large_entry_opens_as_a_small_one_does(kind, monkeypatch):
    app, views = visit(), []
    state = app.session_state["state"]
    own = state.workspace.add_graph(Dataset("Mine", example("noise"), "built"))
    state.workspace.add_run(own, train(own.graph, "ease"))
    if kind == "comparison":
        sweep = Sweep(layers=(0, 1), seeds=1, set=("steps=1",))
        state.workspace.add_comparison(own, compare(own.graph, sweep))
    (entry,) = (each for each in state.workspace.entries.values() if each.kind == kind)
    for quick_bytes in (10**9, 0):
        monkeypatch.setattr(opening, "QUICK_BYTES", quick_bytes)
        state.go({})
        app.switch_page(str(script("workspace"))).run().button(f"open_{entry.id}").click().run()
        views.append(state.view)
    assert views[0] == views[1] and entry.id in views[0].values()
    assert len(state.jobs.under("open")) == 1


def test_a_deleted_graph_is_let_go_of_and_no_job_brings_it_back(monkeypatch):
    monkeypatch.setattr(visitor, "return_memory", lambda: None)
    app = visit("data")
    upload(app, RATINGS)
    state = app.session_state["state"]
    for page in ("explore", "train", "compare", "lab"):
        finish(app.switch_page(str(script(page))).run())
    state.visitor.trainings.start(state.plan(), "Slow")
    jobs, graph = state.jobs.under(), weakref.ref(state.graph)
    button(app.switch_page(str(script("workspace"))).run(), "delete_own").click().run()
    assert all(job.wait(60) for job in jobs)
    del jobs
    assert not state.workspace.entries
    deadline = time.monotonic() + 30
    while graph() is not None:
        assert time.monotonic() < deadline
        gc.collect()  # does nothing while another thread collects, as an earlier deletion's may


def export_panel():
    from explorer.ui.state import current
    from explorer.ui.widgets.run_actions import keep_and_export

    state = current()
    state.use_example("noise")
    state.visitor.train([plan := state.plan(model="ease")]).wait()
    keep_and_export(state.visitor.run_of(plan))


def test_lists_come_from_a_refit_and_one_users_is_shown_as_it_is_exported(monkeypatch):
    monkeypatch.setattr(list_export, "QUICK_SCORES", 0)
    app = AppTest.from_function(export_panel, default_timeout=120).run()
    assert not app.dataframe
    first = finish(app.button("refit").click().run()).dataframe[0].value["item"].tolist()
    shown = app.text_area("export_exclude").set_value(first[0]).run().dataframe[0].value
    assert shown["item"].tolist()[:9] == first[1:]
    finish(app.button("export_recommendations_start").click().run())
    (job,) = app.session_state["state"].jobs.under("export")
    lists = pd.read_csv(io.BytesIO(job.result), dtype="str")
    own = lists[lists["user"] == app.text_input("export_user").value]
    assert own["item"].tolist() == shown["item"].tolist() and first[0] not in {*lists["item"]}
    assert app.number_input("export_top").set_value(2).run().button("export_recommendations_start")


def test_a_folder_that_is_opened_again_while_it_is_being_added_gives_one_graph(monkeypatch):
    adding, asked_again, add = threading.Event(), threading.Event(), Workspace.add_graph
    read = opening.open_run

    def add_slowly(*given):
        adding.set()
        assert asked_again.wait(60)
        time.sleep(0.3)  # for the second opening to look for the graph
        return add(*given)

    def read_and_tell(folder):
        if adding.is_set():
            asked_again.set()
        return read(folder)

    monkeypatch.setattr(opening, "PATIENCE", 0)
    monkeypatch.setattr(opening, "open_run", read_and_tell)
    monkeypatch.setattr(Workspace, "add_graph", add_slowly)
    keep_run(train(example("chain"), "ease"))
    app = visit()
    state = app.session_state["state"]
    button(app, "open_run").click().run()
    (first,) = state.jobs.under("open")
    assert adding.wait(60)
    first.stop.set()
    button(app, "open_run").click().run()
    assert first.wait(60)
    finish(app)
    assert sorted(entry.kind for entry in state.workspace.entries.values()) == ["graph", "run"]
