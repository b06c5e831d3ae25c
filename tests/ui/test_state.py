from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from explorer.graph.graph import Graph
from explorer.ui import hosting, launch, trained
from explorer.ui.navigation import script
from explorer.workspace.dataset import Dataset

APP = str(Path(__file__).parents[2] / "app.py")


def open_app(**link):
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update(link)
    assert not app.run().exception
    return app, app.session_state["state"]


def test_a_link_restores_the_view():
    _, state = open_app(graph="chain", user="u2", model="ngcf", k="2", seed="7", layer="1")
    assert (state.dataset.name, state.user, state.model) == ("chain", 1, "ngcf")
    assert (state.layers, state.seed, state.link["layer"]) == (2, 7, "1")


def test_what_a_link_gets_wrong_falls_back_to_the_default():
    _, state = open_app(graph="chain", user="nobody", model="../x", k="99", seed="-1", layer="x")
    assert (state.user, state.model, state.layers, state.seed) == (0, "lightgcn", 3, 0)


def test_users_own_data_stays_out_of_the_link():
    app, state = open_app(graph="chain", user="u2")
    state.use(Dataset("private.csv", Graph.from_histories({"u2": ["x"], "b": ["y"]}), "upload"))
    state.select_user(state.graph.user_index("u2"))
    address = app.run().query_params
    assert set(address) == {"graph", "model", "k", "seed", "at"}
    assert "private" not in str(address) and "u2" not in str(address)


def test_k_is_disabled_with_the_reason_and_comes_back():
    app, _ = open_app(graph="chain", k="5")
    layers = app.selectbox("model").select("mf").run().button_group("layers")
    assert (layers.disabled, layers.value) == (True, 0)
    assert "passes no messages" in layers.proto.help
    assert app.selectbox("model").select("lightgcn").run().button_group("layers").value == 5


def test_a_graph_with_many_users_takes_a_typed_id():
    app, state = open_app(graph="chain")
    state.use(Dataset("many", Graph.from_pairs(range(30_000), [0, 1] * 15_000), "upload"))
    state.select_user(29_999)
    box = app.switch_page(str(script("train"))).run().text_input("typed_user")
    assert box.value == "29999"
    box.set_value(" 25000").run()
    assert state.user == 25_000


def shows_a_run():
    import streamlit as st

    from explorer.ui import trained

    run = trained.shown()
    st.session_state.shown = run and (run.settings.layers, run.data.n_edges)


def test_the_nearest_run_is_named_but_never_another_models_or_graphs(monkeypatch):
    app = AppTest.from_function(shows_a_run, default_timeout=120).run()
    state = app.session_state["state"]
    assert app.session_state["shown"] == (3, 36)
    monkeypatch.setattr(trained, "TINY_EDGES", 0)
    monkeypatch.setattr(trained, "QUICK_EDGES", 0)
    monkeypatch.setattr(trained, "SMALL_EDGES", 0)
    state.layers = 1
    assert app.run().session_state["shown"] == (3, 36)
    assert "LightGCN at K=3" in app.caption[0].value.replace("\\", "")
    app.button("run_train").click().run()
    assert state.jobs.under("train")[0].wait(60)
    assert app.run().session_state["shown"] == (1, 36)
    state.model = "ngcf"
    assert app.run().session_state["shown"] is None
    state.model = "lightgcn"
    state.use_example("chain")
    assert app.run().session_state["shown"] is None


@pytest.mark.parametrize(
    ("host", "private"),
    [("127.0.0.1", True), ("localhost", True), ("::1", True), ("0.0.0.0", False), (None, False)],
)
def test_only_loopback_counts_as_private(host, private):
    assert hosting.is_loopback(host) is private


def test_the_command_has_the_config_files_safe_settings():
    options = launch.options("127.0.0.1", None)
    assert options["browser.gatherUsageStats"] is False
    assert options["client.showErrorDetails"] == "none"
    assert options["server.address"] == "127.0.0.1"
