"""Mounting browser components, which are plain JS and CSS files with no build step."""

import importlib.util
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

WEB = Path(__file__).parents[1] / "web"


@cache
def source(*files: Path) -> str:
    return "\n".join(file.read_text("utf-8") for file in files)


def library_url(package: str, file: str) -> str:
    """Serve a JS bundle from an installed package, and return its address.

    Sent inline, a bundle would be hashed on every rerun. As a file, it is fetched once.
    """
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    path = Path(spec.origin).parent / file
    return f"component/{declare_component(package, path=path.parent).name}/{path.name}"


def mount(
    name: str,
    scripts: list[str],
    data: dict[str, Any],
    *,
    key: str,
    on_click: Callable[[Any], None] | None = None,
    **layout: Any,
) -> None:
    """Mount a component from WEB. `on_click` receives the value of its `click` trigger."""

    def clicked() -> None:
        value = st.session_state[key].click
        if on_click and value:
            on_click(value["on"])

    files, data = [WEB / script for script in scripts], data | {"clickable": on_click is not None}
    render(name, files, data, key=key, isolated=False, on_click_change=clicked, **layout)


def render(
    name: str, files: list[Path], data: dict[str, Any], *, key: str, isolated: bool, **options: Any
) -> None:
    """Call the files' `render` function in the browser, never with data older than it has seen."""
    sent = st.session_state.setdefault("component_data", {})
    if key not in sent or sent[key][0] != data:  # unchanged data costs the browser nothing
        sent[key] = data, time.time()
    script = source(*files, WEB / "newest.js")
    component = st.components.v2.component(name, js=script, isolate_styles=isolated)
    component(key=key, data=data | {"key": key, "changed": sent[key][1]}, **options)
