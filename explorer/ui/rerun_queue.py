"""Middleware that passes a tab's rerun requests to Streamlit one at a time.

Streamlit abandons a run as soon as the next request arrives, even before or during its callbacks,
and it merges two presses of one button. The browser reports a press only once, so clicks would be
lost. Here each request waits until the run before it has finished, so it also meets the callbacks
that this run registered, with the values that were just typed.
"""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

MOST_WAITING = 50


class RerunQueue:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self._app(scope, receive, send)
        tab = _Tab(receive, send)
        reading = asyncio.create_task(tab.read())
        try:
            await self._app(scope, tab.passed.get, tab.send)
        finally:
            reading.cancel()


class _Tab:
    def __init__(self, receive: Receive, send: Send) -> None:
        self.passed: asyncio.Queue[Message] = asyncio.Queue()
        self._receive, self._send = receive, send
        self._waiting: list[ClientState] = []
        self._running: ClientState | None = None
        self._page = ""

    async def read(self) -> None:
        try:
            while (message := await self._receive())["type"] != "websocket.disconnect":
                heard = BackMsg.FromString(message.get("bytes") or b"")
                if heard.HasField("rerun_script"):
                    self._add(heard.rerun_script)
                else:
                    self.passed.put_nowait(message)
        finally:
            self.passed.put_nowait({"type": "websocket.disconnect", "code": 1000})

    async def send(self, message: Message) -> None:
        await self._send(message)
        said = ForwardMsg.FromString(message.get("bytes") or b"")
        if said.HasField("new_session"):
            self._page = said.new_session.page_script_hash
        is_cut_short = said.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        if said.HasField("script_finished") and self._running and not is_cut_short:
            asked = self._running.page_script_hash
            if asked != self._page:  # a button has changed the page, and these would lead back
                self._waiting = [each for each in self._waiting if each.page_script_hash != asked]
            self._running = None
            self._pass_next()

    def _add(self, request: ClientState) -> None:
        request.fragment_id = ""  # Streamlit would never answer for a fragment that is gone
        if self._waiting and _replaces(request, self._waiting[-1]):
            self._waiting.pop()
        self._waiting = [*self._waiting, request][-MOST_WAITING:]
        self._pass_next()

    def _pass_next(self) -> None:
        if self._waiting and self._running is None:
            self._running = self._waiting.pop(0)
            content = BackMsg(rerun_script=self._running).SerializeToString()
            self.passed.put_nowait({"type": "websocket.receive", "bytes": content})


def _replaces(later: ClientState, earlier: ClientState) -> bool:
    """A request repeats every value on its page, but no press and no step in the history."""
    for request in (earlier, later):
        has_press = any(widget.trigger_value for widget in request.widget_states.widgets)
        if has_press or request.is_history_navigation:
            return False
    return earlier.page_script_hash == later.page_script_hash
