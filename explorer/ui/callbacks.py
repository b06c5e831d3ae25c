"""Every click's callback runs once, whole, and in the order of the clicks.

The browser tells of a press only once. When the next request comes, Streamlit abandons the run
before it, whether that has yet to reach its callbacks or is halfway through one. It has no setting
against either. So requests wait here until a run has heard them.

Nothing can keep the rest of a run from being abandoned, so a button must act in its callback.
"""

import threading
from collections import deque
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.WidgetStates_pb2 import WidgetState, WidgetStates
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SafeSessionState

_SERIAL = "request_serial"  # as a widget's value, it survives Streamlit's merging of requests
_request_rerun = AppSession.request_rerun
_run_callbacks = SafeSessionState.on_script_will_rerun
_forget_presses = SafeSessionState.on_script_finished


class _Requests:
    """One tab's that no run has heard."""

    def __init__(self) -> None:
        self.turn, self._serial = threading.Lock(), 0
        self._unheard: deque[tuple[int, WidgetStates]] = deque()
        self._values: dict[str, WidgetState] = {}

    def changed(self, states: WidgetStates) -> list[str]:
        """The widgets whose values differ from those in the request before."""
        return [each.id for each in states.widgets if self._values.get(each.id) != each]

    def add(self, states: WidgetStates, *, by_timer: bool) -> None:
        """A timer has no news. If the browser lags, its values would undo the last click."""
        if by_timer:
            states.Clear()
        else:
            self._serial += 1
            self._unheard.append((self._serial, kept := deepcopy(states)))
            self._values = {each.id: each for each in kept.widgets}
        states.widgets.add(id=_SERIAL, int_value=self._serial)

    def due(self, states: WidgetStates) -> list[WidgetStates]:
        """Up to this request: each press, and the last request, which repeats all other values."""
        own = next((each.int_value for each in states.widgets if each.id == _SERIAL), 0)
        taken = []
        while self._unheard and self._unheard[0][0] <= own:
            taken.append(self._unheard.popleft()[1])
        return [each for each in taken if _presses(each) or each is taken[-1]]


_of_session: WeakValueDictionary[int, _Requests] = WeakValueDictionary()


def protect() -> None:
    AppSession.request_rerun = _keep_request  # type: ignore[method-assign]
    SafeSessionState.on_script_will_rerun = _hear_requests  # type: ignore[method-assign]
    SafeSessionState.on_script_finished = _finish_in_turn  # type: ignore[method-assign]


def release() -> None:
    """Streamlit keeps the functions of every widget that a tab ever had, with all that they hold.

    Call this as a run begins, which then gives the present widgets theirs again.
    """
    if run := get_script_run_ctx():
        widgets = run.session_state._state._new_widget_state
        widgets.widget_metadata = {
            id: replace(widget, callback=None, callbacks=None, callback_args=None)
            for id, widget in widgets.widget_metadata.items()
            if id in widgets.states  # its value has yet to be read
        }


def _keep_request(self: AppSession, client_state: ClientState | None) -> None:
    if client_state:
        states, fragment = client_state.widget_states, client_state.fragment_id
        page = self._pages_manager.current_page_script_hash
        if fragment and client_state.page_script_hash != page:
            return  # it would lead back to the page that a button has just left
        requests = _of_session.setdefault(id(self.session_state), _Requests())
        vars(self)["requests"] = requests  # they live as long as the session
        if fragment and not client_state.is_auto_rerun:
            # The browser joins changes of the same moment into one request, under one's fragment.
            changed = map(self.session_state._get_widget_metadata, requests.changed(states))
            is_wider = any(not widget or widget.fragment_id != fragment for widget in changed)
            if is_wider or _presses(states):  # a button's fragment may also be gone
                client_state.fragment_id = ""
        requests.add(states, by_timer=client_state.is_auto_rerun)
    _request_rerun(self, client_state)


def _hear_requests(
    self: SafeSessionState, fresh_widget_states: WidgetStates | None, **others: Any
) -> None:
    requests, give_way = _of_session.get(id(self._state)), self._yield_callback
    if requests is None or fresh_widget_states is None:  # the browser did not ask for this run
        return _run_callbacks(self, fresh_widget_states, **others)
    with requests.turn:
        give_way()  # a run that has overtaken this one hears it
        object.__setattr__(self, "_yield_callback", lambda: None)
        try:
            due: list[WidgetStates | None] = [*requests.due(fresh_widget_states)]
            for states in due or [None]:
                _run_callbacks(self, states, **others)
        finally:
            object.__setattr__(self, "_yield_callback", give_way)


def _finish_in_turn(self: SafeSessionState, *given: Any, **named: Any) -> None:
    """An abandoned run that still reaches its end would release the next one's buttons."""
    requests = _of_session.get(id(self._state))
    with requests.turn if requests else nullcontext():
        _forget_presses(self, *given, **named)


def _presses(states: WidgetStates) -> list[WidgetState]:
    return [each for each in states.widgets if each.trigger_value]
