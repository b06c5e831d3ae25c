"""A guest who speaks the app's protocols without a browser, so that thirty cost next to nothing."""

import json
import secrets
import time
from http.client import HTTPConnection
from urllib.parse import urlencode

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from explorer.ui.gate import GUEST_COOKIE

PATIENCE = 150  # seconds


class Guest:
    """One tab. `complaints` collects the errors and toasts that it is shown."""

    def __init__(self, port: int) -> None:
        self._port, self.complaints = port, []
        self._session = self._page = self._query = ""
        self._widgets: list[str] = []
        self._feed: str | None = None
        self._files: set[str] = set()
        self._headers = {"Cookie": f"{GUEST_COOKIE}={secrets.token_hex(16)}"}
        answer = self._request("GET", "_stcore/health")
        cookies = [cookie.partition(";")[0] for cookie in answer.headers.get_all("set-cookie")]
        self._headers["Cookie"] = "; ".join(cookies)
        self._headers["X-Xsrftoken"] = dict(c.split("=", 1) for c in cookies)["_streamlit_xsrf"]
        self._socket = connect(
            f"ws://127.0.0.1:{port}/_stcore/stream",
            origin=f"http://127.0.0.1:{port}",
            additional_headers=self._headers,
            max_size=None,
            ping_interval=None,
            open_timeout=PATIENCE,
            proxy=None,
        )

    @property
    def query(self) -> str:
        return self._query

    def open(self, page: str = "", **address: object) -> "Guest":
        """Go to an address, on this page unless another is named."""
        self._query = urlencode(address)
        return self._run(page=page, is_history_navigation=True)

    def has(self, key: str) -> bool:
        return any(widget.endswith(f"-{key}") for widget in self._widgets)

    def press(self, key: str) -> "Guest":
        (id,) = {widget for widget in self._widgets if widget.endswith(f"-{key}")}
        return self._run(WidgetState(id=id, trigger_value=True))

    def upload(self, name: str, contents: bytes) -> "Guest":
        """Hand a file to the Data page."""
        file, boundary = secrets.token_hex(8), secrets.token_hex(16)
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"'
        parts = [f"{head}\r\n\r\n".encode(), contents, f"\r\n--{boundary}--\r\n".encode()]
        form = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        self._request("PUT", f"_stcore/upload_file/{self._session}/{file}", b"".join(parts), form)
        state = WidgetState(id=next(id for id in self._widgets if "-interactions_" in id))
        state.file_uploader_state_value.uploaded_file_info.add(name=name, file_id=file)
        return self._run(state)

    def watch(self, seconds: float = PATIENCE) -> "Guest":
        """Follow the page's feed as a browser does, until its jobs end or the time is up."""
        deadline = time.monotonic() + seconds
        while self._feed and (began := time.monotonic()) < deadline:
            answer = _header(self._request("GET", self._feed).contents)
            if answer["news"] is None:
                self._run()
            else:
                time.sleep(max(0, began + answer["seconds"] - time.monotonic()))
        return self

    def close(self) -> None:
        self._socket.close()

    def _run(self, *changed: WidgetState, page: str = "", **more: bool) -> "Guest":
        where = {"page_name": page} if page else {"page_script_hash": self._page}
        state = {"query_string": self._query, "widget_states": {"widgets": changed}}
        self._socket.send(BackMsg(rerun_script=state | where | more).SerializeToString())
        while True:
            message = ForwardMsg.FromString(self._socket.recv(PATIENCE))
            kind = message.WhichOneof("type")
            if kind == "new_session":
                self._session = message.new_session.initialize.session_id
                self._widgets, self._feed, files = [], None, set()
            elif kind == "navigation":
                self._page = message.navigation.page_script_hash
            elif kind == "page_info_changed":
                self._query = message.page_info_changed.query_string
            elif kind == "delta" and message.delta.HasField("new_element"):
                files |= self._note(message.delta.new_element)
            elif kind == "script_finished" and not message.script_finished:  # zero is success
                break
        for file in files - self._files:
            self._request("GET", file)
        self._files = files
        return self

    def _note(self, element) -> set[str]:
        """Take in one element, and return the files that a browser would fetch for it."""
        kind = element.WhichOneof("type")
        part = getattr(element, kind)
        self._widgets.append(getattr(part, "id", ""))
        if kind == "toast" or (kind == "alert" and part.format == Alert.ERROR):
            self.complaints.append(part.body.replace("\\", ""))
        if kind != "bidi_component":
            return set()
        data = _header(part.bytes) if part.bytes else json.loads(part.json or "{}")
        about = data.get("component", {}) if isinstance(data, dict) else {}
        self._feed = about.get("feed") or self._feed
        return {about["fixed"]} if about.get("fixed") else set()

    def _request(self, method: str, path: str, body: bytes | None = None, headers=None):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE)
        connection.request(method, f"/{path}", body, self._headers | (headers or {}))
        answer = connection.getresponse()
        answer.contents = answer.read()
        connection.close()
        if answer.status >= 400:
            self.complaints.append(f"HTTP {answer.status} for {method}")
        return answer


def _header(packed: bytes) -> dict:
    return json.loads(packed[4 : 4 + int.from_bytes(packed[:4], "little")])
