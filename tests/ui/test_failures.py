"""A failure stays where it happened."""

from pathlib import Path

from streamlit.testing.v1 import AppTest

from explorer.ui.pages.explore import too_deep

APP = str(Path(__file__).parents[2] / "app.py")


def test_a_view_that_fails_leaves_the_others_usable_and_its_details_in_the_log(monkeypatch, caplog):
    def fail(*_):
        raise KeyError("/home/secret")

    monkeypatch.setattr(too_deep, "smoothing", fail)
    app = AppTest.from_file(APP, default_timeout=120)
    app.query_params.update(graph="chain", view="deep")
    (error,) = app.run().error
    assert "KeyError" in error.value and "secret" not in error.value and "secret" in caplog.text
    caplog.clear()
    assert not app.button_group("explore_view").set_value("hops").run().error
