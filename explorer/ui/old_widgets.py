"""Freeing what old widgets hold. This is the one place that reaches into Streamlit's internals.

Streamlit keeps the callbacks of every widget that a tab ever had, and with them any graph, run or
replay that they refer to, even a deleted one. It offers no way to drop them.
"""

from dataclasses import replace

from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SafeSessionState, SessionState


def release() -> None:
    """Call this as a run begins. The run gives the widgets that it draws their callbacks again."""
    if run := get_script_run_ctx():
        _drop_callbacks(run.session_state)


def _drop_callbacks(session: SafeSessionState) -> None:
    widgets = session._state._new_widget_state
    widgets.widget_metadata = {
        id: replace(widget, callback=None, callbacks=None, callback_args=None)
        for id, widget in widgets.widget_metadata.items()
        if id in widgets.states  # its value has yet to be read
    }


try:
    _drop_callbacks(SafeSessionState(SessionState(), lambda: None))
except (AttributeError, TypeError) as error:
    raise ImportError("This version of Streamlit is not supported. Install 1.69.") from error
