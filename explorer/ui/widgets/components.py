"""Mounting browser components: the ES modules in `web/`, which need no build step.

`web/host.js` says what a module exports, and what it is given.
"""

import importlib.util
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit import runtime

from explorer.packing import encode, pack
from explorer.ui import feeds
from explorer.ui.served import WEB, folder_url, web_url

Event = dict[str, Any]


@cache
def source(file: Path) -> str:
    return file.read_text("utf-8")


def library_url(package: str, file: str) -> str:
    """Serve a JS bundle from an installed package, and return its address.

    Sent inline, a bundle would be hashed on every rerun. As a file, it is fetched once.
    """
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    path = Path(spec.origin).parent / file
    return f"{folder_url(package, path.parent)}/{path.name}"


def mount(
    module: str,
    data: dict[str, Any],
    *,
    key: str,
    on_event: Callable[[Event], None] | None = None,
    fixed: bytes | None = None,
    isolated: bool = False,
    height: int | None = None,
) -> None:
    """Have a module in `web/` draw `data`.

    Args:
        module: Its path, such as "chart.js".
        data: Anything that JSON holds, and NumPy arrays, which arrive as flat typed arrays.
        key: Names this one among the page's components.
        on_event: Receives each event that the module sends, once and in order, before the rerun.
        fixed: Packed data that seldom changes, and is fetched only then. See `data.fixed`.
        isolated: Whether to keep the page's styles out, with a shadow root.
        height: In pixels. By default, that of the content.
    """
    heard = st.session_state.setdefault("component_events_heard", {})

    def hear() -> None:
        # The browser numbers its events, and repeats them until it learns that they were heard.
        for event in st.session_state[key].get("events") or []:
            if event["serial"] > heard.get(key, 0):
                heard[key] = event["serial"]
                if on_event and "rerun" not in event:  # a feed only wants the rerun
                    on_event(event)

    text, arrays = encode(data)
    about = {
        "web": web_url(),
        "module": module,
        "key": key,
        "listening": on_event is not None,
        "feed": feeds.address(),
        "heard": heard.get(key, 0),
        "fixed": fixed and _fixed_url(fixed, key),
    }
    sent, content = st.session_state.setdefault("components_sent", {}), hash((text, arrays))
    if key not in sent or sent[key][0] != (content, about):  # unchanged data is not drawn again
        sent[key] = (content, about), time.time()
    header = {"component": about | {"changed": sent[key][1]}}
    component = st.components.v2.component(
        "isolated" if isolated else "inline", js=source(WEB / "mount.js"), isolate_styles=isolated
    )
    component(
        key=key,
        data=data | header if arrays is None else pack(data | header),
        height=height or "content",
        on_events_change=hear,
    )


def _fixed_url(content: bytes, key: str) -> str:
    """An address that depends on the content alone. It is served from memory while it is shown."""
    files = runtime.get_instance().media_file_mgr
    return files.add(content, "application/octet-stream", f"fixed.{key}").lstrip("/")
