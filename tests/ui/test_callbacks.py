"""Requests reach a session as the server passes them on, and each run is played by hand."""

import ast
from pathlib import Path
from types import SimpleNamespace

import pytest
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner_utils.exceptions import StopException
from streamlit.runtime.state import SafeSessionState, SessionState
from streamlit.runtime.state.common import WidgetMetadata

from explorer.ui import callbacks


class Tab:
    _pages_manager = SimpleNamespace(current_page_script_hash="train")

    def __init__(self):
        self.session_state, self.heard, self.newest = SessionState(), [], None
        self.while_hearing = lambda: None

    def send(self, press=None, fragment="", page="train", **rest):
        request = ClientState(fragment_id=fragment, page_script_hash=page, **rest)
        if press:
            request.widget_states.widgets.add(id=press, trigger_value=True)
        AppSession.request_rerun(self, request)
        if not request.fragment_id:
            self.newest = request
        return request

    def run(self, request):
        def give_way():
            if not request.fragment_id and request is not self.newest:
                raise StopException

        self.state = SafeSessionState(self.session_state, give_way)
        self.state.on_script_will_rerun(request.widget_states)


@pytest.fixture
def tab(monkeypatch):
    def call_callbacks(state, **_):
        tab.while_hearing()
        tab.state["edit"] = "kept"
        tab.heard += [
            each.id for each in callbacks._presses(state._current_interaction_widget_states)
        ]

    tab = Tab()
    callbacks.protect()
    monkeypatch.setattr(callbacks, "_request_rerun", lambda *_: None)
    monkeypatch.setattr(SessionState, "_call_callbacks", call_callbacks)
    return tab


def test_presses_whose_runs_were_abandoned_are_each_heard_once_and_in_order(tab):
    first, *_, last = [tab.send(press) for press in ("step", None, "step", "stop", None)]
    with pytest.raises(StopException):
        tab.run(first)
    tab.run(last)
    tab.run(tab.send())
    assert tab.heard == ["step", "step", "stop"]


def test_a_press_in_a_fragment_runs_the_page(tab):
    assert tab.send("stop", "gone").fragment_id == ""
    assert tab.send(None, "gone").fragment_id == "gone"


def test_a_change_outside_a_fragment_runs_the_page_though_it_comes_with_the_fragments(tab):
    def send(**values):
        request = ClientState(page_script_hash="train", fragment_id="live")
        for id, value in values.items():
            request.widget_states.widgets.add(id=id, int_value=value)
        AppSession.request_rerun(tab, request)
        return request.fragment_id

    for id, fragment in (("layers", None), ("map", "live")):
        widget = WidgetMetadata(id, int, int, "int_value", fragment_id=fragment)
        tab.session_state._set_widget_metadata(widget)
    send(layers=3, map=0)
    assert send(layers=3, map=1) == "live"
    assert send(layers=2, map=2) == ""
    assert send(layers=2, map=3) == "live"


def test_a_timer_repeats_no_press_and_a_page_that_was_left_has_no_say(tab):
    tab.send("step", "shown", is_auto_rerun=True)
    tab.send("stop", "shown", page="explore")
    tab.run(tab.send("step"))
    assert tab.heard == ["step"]


def test_a_timer_brings_no_stale_value_and_hides_no_fresh_one(tab):
    def send(graph, **how):
        request = ClientState(page_script_hash="train", fragment_id="shown", **how)
        request.widget_states.widgets.add(id="graph", string_value=graph)
        AppSession.request_rerun(tab, request)
        return request

    seen = []
    tab.while_hearing = lambda: seen.append(
        [each.string_value for each in tab.session_state._current_interaction_widget_states.widgets]
    )
    tab.run(send("chain", is_auto_rerun=True))
    send("noise")
    tab.run(send("chain", is_auto_rerun=True))
    assert seen == [["noise"]]


def test_a_second_click_does_not_cut_the_first_ones_callback_short(tab):
    tab.while_hearing = tab.send
    tab.run(tab.send("add"))
    assert tab.session_state["edit"] == "kept"
    with pytest.raises(StopException):
        tab.state["edit"]


def test_every_button_acts_in_its_callback():
    """A run that reads a button's value may be abandoned before it acts."""
    reading = [
        f"{file.name}:{call.lineno}"
        for file in Path(callbacks.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        for call in ast.iter_child_nodes(node)
        if isinstance(call, ast.Call) and not isinstance(node, ast.Expr)
        if getattr(call.func, "attr", "") in ("button", "form_submit_button")
    ]
    assert not reading
