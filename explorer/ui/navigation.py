"""The five pages, and the list of what is kept."""

from pathlib import Path

import streamlit as st

PAGES = ("explore", "train", "compare", "data", "lab")
WORKSPACE = "workspace"


def script(name: str) -> Path:
    return Path(__file__).parent / "pages" / name / "page.py"


def page(name: str) -> st.Page:
    """For `st.page_link` and `st.switch_page`."""
    return st.Page(script(name), title=name.title(), url_path=name, default=name == PAGES[0])


def requested_page() -> st.Page:
    """Set up the browser's tab and the routes. Every run calls this first."""
    # An emoji, because Streamlit would fetch a Material icon from a font host.
    st.set_page_config(page_title="LightGCN Explorer", page_icon="🔶", layout="wide")
    return st.navigation([page(name) for name in (*PAGES, WORKSPACE)], position="hidden")
