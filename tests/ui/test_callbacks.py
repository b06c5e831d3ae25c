import pytest
from streamlit.proto.WidgetStates_pb2 import WidgetStates
from streamlit.runtime.scriptrunner_utils.exceptions import StopException
from streamlit.runtime.state import SafeSessionState, SessionState

from explorer.ui import callbacks


def test_a_second_click_does_not_cut_the_first_ones_callback_short(monkeypatch):
    clicks = []

    def give_way():
        if clicks:
            raise StopException

    def callback(*_, **__):
        clicks.append("another")
        session["edit"] = "kept"

    callbacks.protect()
    monkeypatch.setattr(SessionState, "_call_callbacks", callback)
    session = SafeSessionState(SessionState(), give_way)
    session.on_script_will_rerun(WidgetStates())
    assert session.filtered_state["edit"] == "kept"
    with pytest.raises(StopException):
        session["edit"]
