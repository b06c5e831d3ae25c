"""The names of items and users, fitted to a sentence or a picture without losing their sense."""

import re
import textwrap
from collections.abc import Sequence

from explorer.graph.graph import Graph

_COMFORTABLE, _LONGEST = 40, 64
# Each ending is dropped from a title that is longer than its number. Brackets or a subtitle may be
# all that tells two items apart, so they go last.
_DROPPED = (
    (re.compile(r"(?<=\S)\s+\([^()]+ #\d[^()]*\)$"), 0),  # a series
    (re.compile(r"(?<=\S)\s+\(\d{4}\)$"), _COMFORTABLE),  # a year
    (re.compile(r"(?<=\S)(\s+\([^()]*\))+$"), _LONGEST),
    (re.compile(r"(?<=.{8}): .*$"), _LONGEST),  # a subtitle
)


def short_title(graph: Graph, item: int) -> str:
    """A long title first loses its brackets and subtitle, and then whole words."""
    title = graph.titles[item]
    if title.isdigit() and title == graph.item_ids[item]:
        return f"item {title}"
    title = " ".join(title.split())[: 4 * _LONGEST]
    for ending, longest in _DROPPED:
        if len(title) > longest:
            title = ending.sub("", title)
    if len(title) <= _LONGEST:
        return title
    words = textwrap.shorten(title, _LONGEST, placeholder="…")
    return words if len(words) > _COMFORTABLE // 2 else title[: _LONGEST - 1] + "…"


def listing(names: Sequence[str]) -> str:
    """Such as "A, B and C"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def as_subject(who: str) -> str:
    """A `user_name` at the start of a sentence. A name from the data keeps its own case."""
    return who[0].upper() + who[1:] if who == "you" or who.startswith("user ") else who


def possessive(who: str) -> str:
    return {"you": "your", "You": "Your"}.get(who, f"{who}'s")


def who_has(who: str, adverb: str = "") -> str:
    return f"{as_subject(who)} {adverb}{'have' if who == 'you' else 'has'}"
