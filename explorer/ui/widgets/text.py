"""Showing users' text as text. Streamlit reads Markdown in labels, captions and messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from explorer.errors import InputError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, emoji and icons are found after escapes are undone, so these marks are also set apart.
_JOINING = re.compile(r"[:@](?=\S)|(?<=www)\.|(?<=[-<>])[-=>]", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def safe(text: object) -> str:
    """One line of Markdown that renders as exactly this text: no emphasis, link or image."""
    line = _JOINING.sub(lambda mark: _WORD_JOINER + mark[0] + _WORD_JOINER, str(text))
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(line.split()))


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show an InputError as a message, and carry on after the block."""
    try:
        yield
    except InputError as error:
        st.error(safe(error))
