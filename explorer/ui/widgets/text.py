"""Showing users' text as text. Streamlit reads Markdown in labels, captions and messages."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields

import streamlit as st

from explorer.formats.options import DataOptions, flag
from explorer.workspace.jobs import explained

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, emoji and icons are found after escapes are undone, so these marks are also set apart.
# The colon of a Windows path starts no link, and the path must stay fit to copy.
_JOINING = re.compile(r"[:@](?=[^\s\\])|(?<=www)\.|(?<=[-<>])[-=>]", re.IGNORECASE)
_WORD_JOINER = "\u2060"

OPTION_LABELS = {
    option.name: option.name.removesuffix("_column").replace("_", " ").capitalize()
    for option in fields(DataOptions)
} | {
    "min_degree": "Fewest edges per node",
    "split": "Hold out for testing",
    "min_rating": "Lowest rating kept",
    "item_separator": "Split item cells at",
    "fill_down": "Fill users down within",
    "keep": "Keep only rows with",
    "drop": "Drop rows with",
    "doubts": "If it looks misread",
}
FILE_LABELS = {
    "data": "Interactions",
    "items": "Item table",
    "user_links": "Friendships",
    "item_links": "Tags",
    "test": "Test file",
}
_LABEL_OF = {flag(name): label for name, label in (OPTION_LABELS | FILE_LABELS).items()}
_FLAG = re.compile(rf"(?:{'|'.join(_LABEL_OF)})(?![\w-])")
_OF_A_FILE = re.compile(r"--[\w-]+-option ([\w-]+)=…?")  # such as --lists-option header=no


def safe(text: object) -> str:
    """One line of Markdown that renders as exactly this text: no emphasis, link or image."""
    line = _JOINING.sub(lambda mark: _WORD_JOINER + mark[0] + _WORD_JOINER, str(text))
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(line.split()))


def in_app_words(message: object, where: str = " on the Data page") -> str:
    """A message as Markdown, with the names of controls in place of command-line options."""
    text = _OF_A_FILE.sub(r"--\1 ", str(message))
    return safe(_FLAG.sub(lambda found: f"“{_LABEL_OF[found[0]]}”{where}", text))


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show a failure as a message in its place, and carry on after the block."""
    try:
        yield
    except Exception as error:
        st.error(in_app_words(explained(error)))


@contextmanager
def refusing() -> Iterator[None]:
    """Show a failure as a toast, and carry on. It can also decorate a callback."""
    try:
        yield
    except Exception as error:
        st.toast(in_app_words(explained(error)), duration="long")


def action(function: Callable[..., object], *arguments: object) -> Callable[[], None]:
    """A button's callback, whose failure is a message."""

    @refusing()
    def act() -> None:
        function(*arguments)

    return act
