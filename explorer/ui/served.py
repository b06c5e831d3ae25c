"""Files for the browser. This imports nothing heavy, as the starting screen uses it."""

from functools import cache
from pathlib import Path

from streamlit.components.v1 import declare_component

WEB = Path(__file__).parent / "web"


@cache
def folder_url(name: str, folder: Path) -> str:
    """Serve a folder's files, and return its address."""
    return f"component/{declare_component(name, path=folder).name}"


def web_url() -> str:
    return folder_url("explorer", WEB)
