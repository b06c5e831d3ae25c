"""Starting vectors and layer weights as people type them."""

import re

import numpy as np

from explorer.errors import InputError
from explorer.explanation.layers import Vectors
from explorer.graph.graph import Graph
from explorer.graph.nodes import find_node, first_tag, item_node

EVERY_OTHER_NODE = "*"
LARGEST = 1e6
MOST_DIMENSIONS = 16


def typed_start(graph: Graph, text: str) -> Vectors:
    """Read lines such as `Ana: 1, 0`. The name `*` stands for all others, which are else zeros.

    Where a user and an item share a name, `user:7` and `item:7` tell them apart. A line that names
    no node is skipped, since an edit may have deleted that node and Undo may bring it back.
    """
    rows: list[tuple[str, list[float]]] = []
    for line in filter(str.strip, text.splitlines()):
        name, colon, numbers = line.rpartition(":")
        if not colon:
            raise InputError(f'"{line.strip()}" needs a name, a colon and numbers, as in Ana: 1, 0')
        rows.append((name.strip(), _numbers(numbers)))
    lengths = {len(vector) for _, vector in rows}
    if len(lengths) != 1 or not 0 < max(lengths) <= MOST_DIMENSIONS:
        raise InputError(f"Give every vector the same length, from 1 to {MOST_DIMENSIONS} numbers.")
    start = np.zeros((first_tag(graph), *lengths))
    for name, vector in sorted(rows, key=lambda row: row[0] != EVERY_OTHER_NODE):
        if name == EVERY_OTHER_NODE:
            start[:] = vector
        elif len(nodes := nodes_called(graph, name)) > 1:
            raise InputError(f'Several nodes are called "{name}". Write user:ID or item:ID.')
        else:
            start[nodes] = vector
    return start


def unknown_names(graph: Graph, text: str) -> list[str]:
    """The names in typed vectors that belong to no user or item."""
    names = (line.rpartition(":")[0].strip() for line in text.splitlines())
    return [n for n in names if n not in ("", EVERY_OTHER_NODE) and not nodes_called(graph, n)]


def typed_weights(text: str, layers: int) -> tuple[float, ...]:
    weights = _numbers(text)
    if len(weights) != layers + 1:
        raise InputError(
            f"K={layers} needs {layers + 1} layer weights, one for each layer from 0, "
            f"and there are {len(weights)}."
        )
    return tuple(weights)


def nodes_called(graph: Graph, name: str) -> list[int]:
    found = {find_node(graph, key) for key in (name, f"user:{name}", f"item:{name}")}
    found |= {item_node(graph, int(item)) for item in np.flatnonzero(graph.titles == name)}
    return [node for node in found if node is not None and node < first_tag(graph)]


def _numbers(text: str) -> list[float]:
    inside = text.strip(" []()")
    words = [word.strip(",;") for word in inside.split()]
    if len(words) > 1 and re.search(r"\d,\d", inside):
        pointed = " ".join(word.replace(",", ".") for word in words)
        raise InputError(
            f'Is "{inside}" {len(words)} numbers with decimal commas? Then write {pointed}. '
            "Otherwise put a space after every comma."
        )
    return [_number(word) for word in inside.replace(",", " ").split()]


def _number(word: str) -> float:
    above, bar, below = word.replace("−", "-").partition("/")
    try:
        number = float(above) / (float(below) if bar else 1)
    except (ValueError, ZeroDivisionError):
        raise InputError(f'"{word}" is not a number. Write 0.25 or 1/4.') from None
    if not abs(number) <= LARGEST:
        raise InputError(f'"{word}" is not a number between −{LARGEST:,.0f} and {LARGEST:,.0f}.')
    return number
