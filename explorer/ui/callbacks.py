"""Callbacks run whole, and in the order of the visitor's clicks.

Streamlit ends a run at its next use of `st.session_state` once another click has come, even halfway
through a callback, and never calls that callback again. An edit or an upload would be lost. It has
no setting against that, other than making every click wait for the whole run before it.
"""

import threading
from typing import Any

from streamlit.runtime.state import SafeSessionState

_TURN = "callbacks_turn"
_run_callbacks = SafeSessionState.on_script_will_rerun
_making_locks = threading.Lock()


def protect() -> None:
    SafeSessionState.on_script_will_rerun = _run_them_whole  # type: ignore[method-assign]


def _run_them_whole(self: SafeSessionState, *given: Any, **named: Any) -> None:
    session, give_way = self._state, self._yield_callback
    with _making_locks:
        if _TURN not in session:
            session[_TURN] = threading.Lock()
        turn = session[_TURN]
    with turn:
        give_way()  # if a later click has overtaken this run, it has the newer values
        object.__setattr__(self, "_yield_callback", lambda: None)
        try:
            _run_callbacks(self, *given, **named)
        finally:
            object.__setattr__(self, "_yield_callback", give_way)
