"""Each model's picture, card and newcomers, without a browser."""

from explorer.recommenders.registry import MODELS, card
from tests.ui.test_explore_page import AWKWARD, app, show, text_of, use

__all__ = ["app"]


def test_every_picture_survives_isolated_nodes_and_no_layers(app):
    state = use(app, AWKWARD["isolated nodes"]).session_state["state"]
    state.select_user(0)
    for model in (name for name in MODELS if name not in ("trending", "gcmc", "graphrec")):
        state.model, state.layers = model, 0
        assert not show(app, view="graph", panel="model", centre="item:z").error
        assert f"**{card(model).title}** ·" in text_of(app)


def test_ngcfs_switches_lead_to_lightgcn_and_back(app):
    app.session_state["state"].model = "ngcf"
    app.session_state["state"].layers = 1
    show(app, view="graph", panel="model")
    for name in card("ngcf").switches:
        app.toggle(key=f"ngcf_{name}").set_value(False).run()
        for job in app.session_state["state"].jobs.under():
            job.wait()
        app.run()
    steps = app.table[0].value
    assert steps["Parameters"].tolist() == ["384"] + ["256"] * 5
    assert steps["Variant"].iloc[-1] == "▸ Every part off: LightGCN's equation, NGCF's settings"
    assert r"E' = S \end" in app.latex[0].value
    app.toggle(key="ngcf_dropout").set_value(True).run()
    assert app.table[0].value["Variant"].str.startswith("▸").tolist() == [False] * 4 + [True, False]
