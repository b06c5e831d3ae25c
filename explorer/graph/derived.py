"""A cache for values that are derived from a graph, which lasts as long as the graph does."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from explorer.graph.graph import Graph

Given = ParamSpec("Given")
Value = TypeVar("Value")

_MOST_VARIANTS = 3


def per_graph(
    make: Callable[Concatenate[Graph, Given], Value],
) -> Callable[Concatenate[Graph, Given], Value]:
    """Cache a graph's latest few results. A result must not refer to the graph, or be changed."""
    kept: WeakKeyDictionary[Graph, dict[Hashable, Value]] = WeakKeyDictionary()

    @wraps(make)
    def remembered(graph: Graph, /, *given: Given.args, **named: Given.kwargs) -> Value:
        key, values = (*given, *named.items()), kept.get(graph, {})
        if key not in values:  # replaced whole, so that threads need no lock
            latest = list(values.items())[1 - _MOST_VARIANTS :]
            kept[graph] = values = dict([*latest, (key, make(graph, *given, **named))])
        return values[key]

    return remembered
