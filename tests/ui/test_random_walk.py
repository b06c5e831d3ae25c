"""A seeded visitor who uses whatever controls each page offers, without waiting for anything."""

import json
import random
import socket
from pathlib import Path

import pytest
from streamlit.runtime.state.common import TESTING_KEY
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget

from explorer.ui.navigation import PAGES, WORKSPACE, script

APP = Path(__file__).parents[2] / "app.py"
MOVES = 40
TEXTS = ["", "a: x, y\nb: y, z", "a,x\nb,x\nb,y", "![](x) **x** <b>", "=1+1", "0.5", "Ana"]
# The recipes example would spend the test's time on training.
SKIPPED = ("Recipes",)


def click(button, chance):
    button.click()


def flip(box, chance):
    box.set_value(not box.value)


def pick(widget, chance):
    options = [option for option in widget.options if option not in SKIPPED]
    if options:
        option, several = chance.choice(options), isinstance(widget.value, list)
        widget.root.session_state[TESTING_KEY][widget.id] = str  # choose by label, as people do
        widget.set_value([option] if several else option)


def slide(slider, chance):
    if isinstance(slider.value, int | float):
        ticks = round((slider.max - slider.min) / slider.step)
        value = slider.min + slider.step * chance.randint(0, min(ticks, 30))
        slider.set_value(type(slider.value)(min(value, slider.max)))


def slide_over_labels(slider, chance):
    if not isinstance(slider.value, tuple):
        pick(slider, chance)


def type_number(box, chance):
    value = chance.choice([-1, 0, 1, 2, 7])
    value = max(value, box.min) if box.proto.has_min else value
    box.set_value(min(value, box.max) if box.proto.has_max else value)


def type_text(box, chance):
    box.set_value(chance.choice(TEXTS))


def upload(uploader, chance):
    uploader.set_value(("mine.csv", chance.choice(TEXTS).encode(), "text/csv"))


ACTIONS = {
    "button": click,
    "checkbox": flip,
    "toggle": flip,
    "selectbox": pick,
    "multiselect": pick,
    "radio": pick,
    "button_group": pick,
    "slider": slide,
    "select_slider": slide_over_labels,
    "number_input": type_number,
    "text_input": type_text,
    "text_area": type_text,
    "file_uploader": upload,
}


def controls(app):
    widgets = [node for node in app.main if isinstance(node, Widget) and node.type in ACTIONS]
    widgets = [widget for widget in widgets if widget.key != "run_seen"]  # which nobody can see
    return [w for w in widgets if not w.disabled and not any(s in w.label for s in SKIPPED)]


def open_folded_parts(app):
    """Parts that are only drawn while open are widgets too, named by their keys."""
    for node in app.main:
        if node.type in ("popover", "expander") and node.key:
            app.session_state[node.key] = True


def listed_titles(app):
    lists = [json.loads(part.proto.json or "{}") for part in app.get("bidi_component")]
    return {row["title"] for data in lists for row in data.get("rows", ()) if "move" in row}


@pytest.fixture
def app(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError("The test has no network")

    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))
    monkeypatch.setattr(socket, "getaddrinfo", offline)
    visitor = AppTest.from_file(str(APP), default_timeout=120)
    visitor.query_params["graph"] = "noise"
    yield visitor.run()
    visitor.session_state["state"].jobs.stop_all()


@pytest.mark.parametrize("home", [*PAGES, WORKSPACE])
def test_no_order_of_controls_raises_or_shows_another_graphs_items(app, home, caplog, seed=0):
    chance, trail, page = random.Random(f"{home} {seed}"), [], None
    for _ in range(MOVES):
        if page is None or chance.random() < (0.06 if page == home else 0.4):
            page = chance.choice(PAGES) if page == home else home
            trail.append(f"go to {page}")
            app.switch_page(str(script(page)))
        else:
            control = chance.choice(controls(app))
            ACTIONS[control.type](control, chance)
            trail.append(f"{control.label}: {control.value}")
            if control.label == "Use my data" or control.value == "depths":
                page = "elsewhere"
        open_folded_parts(app)
        app.run()
        assert not app.exception, (trail, app.exception[0].message, app.exception[0].stack_trace)
        if page in ("explore", "train", "compare"):
            assert listed_titles(app) <= set(app.session_state["state"].graph.titles), trail
    assert "Traceback" not in caplog.text, trail
