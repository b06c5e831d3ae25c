"""The five pages."""

from pathlib import Path

import streamlit as st

PAGES = ("explore", "train", "compare", "data", "lab")


def script(name: str) -> Path:
    return Path(__file__).parent / name / "page.py"


def page(name: str) -> st.Page:
    """For `st.page_link` and `st.switch_page`."""
    return st.Page(script(name), title=name.title(), url_path=name, default=name == PAGES[0])
