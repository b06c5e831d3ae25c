"""Names and numbers, fitted to a sentence or a picture without losing their sense."""

import re
import textwrap
from collections.abc import Sequence

from explorer.graph.graph import Graph
from explorer.graph.nodes import node_kind, node_name, user_name
from explorer.theme import shorten

_COMFORTABLE, _LONGEST = 40, 64
# Each ending is dropped from a title that is longer than its number. Brackets or a subtitle may be
# all that tells two items apart, so they go last.
_DROPPED = (
    (re.compile(r"(?<=\S)\s+\([^()]+ #\d[^()]*\)$"), 0),  # a series
    (re.compile(r"(?<=\S)\s+\(\d{4}\)$"), _COMFORTABLE),  # a year
    (re.compile(r"(?<=\S)(\s+\([^()]*\))+$"), _LONGEST),
    (re.compile(r"(?<=.{8}): .*$"), _LONGEST),  # a subtitle
)
_LAST_ARTICLE = re.compile(r"^(.+), (The|An?)$")  # as catalogues write it, which would dangle


def short_title(graph: Graph, item: int) -> str:
    """A long title first loses its brackets and subtitle, and then whole words."""
    title = graph.titles[item]
    if title.isdigit() and title == graph.item_ids[item]:
        return f"item {title}"
    title = " ".join(title.split())[: 4 * _LONGEST]
    for ending, longest in _DROPPED:
        if len(title) > longest:
            title = _LAST_ARTICLE.sub(r"\2 \1", ending.sub("", title))
    if len(title) <= _LONGEST:
        return title
    words = textwrap.shorten(title, _LONGEST, placeholder="…")
    return words if len(words) > _COMFORTABLE // 2 else title[: _LONGEST - 1] + "…"


def short_name(graph: Graph, node: int) -> str:
    """Any node's name for a sentence, such as "Dal", "user 7" or "you"."""
    if node_kind(graph, node) == "item":
        return short_title(graph, node - graph.n_users)
    name = user_name(graph, node) if node < graph.n_users else node_name(graph, node)
    return shorten(name, _COMFORTABLE)


def listing(names: Sequence[str]) -> str:
    """Join names as in "A, B and C", or with semicolons if a name has a comma of its own."""
    separator = "; " if any(", " in name for name in names) else ", "
    return " and ".join(filter(None, [separator.join(names[:-1]), *names[-1:]]))


def signed(value: float, places: int = 4) -> str:
    return f"{value:+z.{places}f}".replace("-", "−")


def as_subject(who: str) -> str:
    """Capitalise a `user_name` that starts a sentence. A name from the data keeps its own case."""
    return who[0].upper() + who[1:] if who == "you" or who.startswith("user ") else who


def possessive(who: str) -> str:
    return {"you": "your", "You": "Your"}.get(who, f"{who}'s")


def who_has(who: str, adverb: str = "") -> str:
    return f"{as_subject(who)} {adverb}{'have' if who == 'you' else 'has'}"
