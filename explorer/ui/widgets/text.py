"""Showing users' text as text. Streamlit reads Markdown in labels, captions and messages."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from explorer.workspace.jobs import explained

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
    """Show a failure as a message in its place, and carry on after the block."""
    try:
        yield
    except Exception as error:
        st.error(safe(explained(error)))


@contextmanager
def refusing() -> Iterator[None]:
    """The same for an action, which has no place on the page. It also decorates a callback."""
    try:
        yield
    except Exception as error:
        st.toast(safe(explained(error)), duration="long")


def action(function: Callable[..., object], *arguments: object) -> Callable[[], None]:
    """A button's callback, whose failure is a message."""

    @refusing()
    def act() -> None:
        function(*arguments)

    return act
