"""The pages and their routes. The starting screen uses this, so it imports nothing heavy."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

PAGES = ("explore", "train", "compare", "data", "lab")
WORKSPACE = "workspace"
OPENING = "opening"  # the session's key for a job whose end leads away from the Workspace page


def script(name: str) -> Path:
    return Path(__file__).parent / "pages" / name / "page.py"


def page(name: str) -> st.Page:
    """For `st.page_link` and `st.switch_page`."""
    return st.Page(script(name), title=name.title(), url_path=name, default=name == PAGES[0])


def go(name: str, first: Callable[[], object] | None = None) -> Callable[[], None]:
    """A button's callback that opens this page, unless what it does `first` fails."""
    from explorer.ui.state import current
    from explorer.ui.widgets.text import refusing

    @refusing()
    def open_page() -> None:
        if first:
            first()
        st.switch_page(page(name), query_params=current().address)

    return open_page


def requested_page() -> st.Page:
    """Set up the browser's tab and the routes. Every run calls this first."""
    # An emoji, because Streamlit would fetch a Material icon from a font host.
    st.set_page_config(page_title="LightGCN Explorer", page_icon="🔶", layout="wide")
    return st.navigation([page(name) for name in (*PAGES, WORKSPACE)], position="hidden")
