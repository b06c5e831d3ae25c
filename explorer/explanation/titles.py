"""Items' names, made short enough for a sentence or a picture without losing their sense."""

import re
import textwrap
from collections.abc import Sequence

from explorer.graph.graph import Graph

_COMFORTABLE, _LONGEST = 40, 64
_LAST_BRACKETS = re.compile(r"(?<=\S)\s+\((?:[^()]|\([^()]*\))*\)$")


def short_title(graph: Graph, item: int) -> str:
    """A long title first loses its brackets, which hold a series or a year, and then whole words."""
    title = graph.titles[item]
    if title.isdigit() and title == graph.item_ids[item]:
        return f"item {title}"
    while len(title) > _COMFORTABLE and (brackets := _LAST_BRACKETS.search(title)):
        title = title[: brackets.start()]
    if len(title) <= _LONGEST:
        return title
    words = textwrap.shorten(title, _LONGEST, placeholder="…")
    return words if len(words) > _COMFORTABLE // 2 else title[: _LONGEST - 1] + "…"


def listing(names: Sequence[str]) -> str:
    """Such as "A, B and C"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
