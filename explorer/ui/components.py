"""Mounting browser components, which are plain JS and CSS files with no build step."""

import importlib.util
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

WEB = Path(__file__).parent / "web"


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

    script = source(*(WEB / script for script in scripts))
    component = st.components.v2.component(name, js=script, isolate_styles=False)
    data = data | {"clickable": on_click is not None}
    component(key=key, data=data, on_click_change=clicked, **layout)
