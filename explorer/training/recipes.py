"""From a model's name, a recipe and a graph to checked settings.

Later layers win: the card's defaults, the recipe, the card's `small` table (for the default recipe
on a graph too small to split), and the caller. A card that `extends` another starts from that
one's table of the same name, unless its own says `inherit = false`. A recipe that is `like` another
starts from that. A value may follow the data: `{scale = 2, edges = 0.5, most = 900}` is
2·edges^0.5, up to 900.
"""

import json
import math
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.split import FEWEST_EDGES
from explorer.recommenders.links import link_defaults
from explorer.recommenders.registry import DEFAULT_MODEL, card, model_class
from explorer.recommenders.settings import Settings, rounded

_FLOOR = {"layers": 3, "seed": 0}


def default_recipe(model: str) -> str:
    return next(iter(card(model).recipes))


def check_names(model: str, recipe: str | None, settings: Iterable[str]) -> None:
    """Refuse a misspelt name. This needs no data, so it can run before a slow read."""
    if recipe and recipe not in card(model).recipes:
        known = ", ".join(card(model).recipes)
        raise InputError(f'{model} has no recipe "{recipe}". Choose from {known}.')
    fields = [name for name in model_class(model).settings_class.model_fields if name != "model"]
    if unknown := sorted(set(settings) - set(fields)):
        raise InputError(f'{model} has no setting "{unknown[0]}". It has {", ".join(fields)}.')


def parse_setting(text: str) -> tuple[str, Any]:
    name, equals, value = (word.strip() for word in text.partition("="))
    if not equals:
        raise InputError(f'--set takes KEY=VALUE, such as dimensions=32, not "{text}".')
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value.split(",") if "," in value else value


def settings_for(
    graph: Graph, model: str = DEFAULT_MODEL, recipe: str | None = None, **chosen: Any
) -> Settings:
    """Resolve a recipe for this graph. The values in `chosen` win, unless they are None."""
    recipe = recipe or default_recipe(model)
    chosen = {name: value for name, value in chosen.items() if value is not None}
    check_names(model, recipe, chosen)
    fields = model_class(model).settings_class.model_fields
    values = _FLOOR | _table(model, "defaults") | _table(model, "recipes", recipe)
    if recipe == default_recipe(model) and graph.n_edges < FEWEST_EDGES:
        values |= _table(model, "small")
    if chosen.get("layers", values.get("layers")) != values.get("layers"):
        values["layer_weights"] = ()  # The recipe's weights were for its own K.
    # A card's own keys were checked when it was registered; inherited ones need not all apply.
    values = {name: value for name, value in values.items() if name in fields}
    opened = link_defaults(model_class(model), graph)
    values = opened | values | chosen
    values["model"] = model
    if "choose" not in chosen:
        to_choose: Any = values.get("choose", ())
        values["choose"] = tuple(name for name in (*to_choose, *opened) if name not in chosen)
    if card(model).no_layers:
        values["layers"] = 0
    layers = values["layers"]
    sizes = _sizes(graph, layers if isinstance(layers, int) and layers >= 0 else 0)
    for name, rule in values.items():
        if isinstance(rule, dict) and name not in chosen:
            value = _follow(rule, sizes)
            values[name] = round(value) if fields[name].annotation is int else rounded(value)
    return checked(values).suited_to(graph)


def checked(values: dict[str, Any]) -> Settings:
    """Settings from a complete set of plain values."""
    try:
        return model_class(values["model"]).settings_class(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "missing":
            message = f"{fault['loc'][0]} has no value"
        elif fault["loc"]:
            message = f"{fault['loc'][0]} is {fault['input']!r}. {message}"
        raise InputError(f"Bad setting: {message}.") from error


def changed(settings: Settings, **changes: Any) -> Settings:
    return checked(settings.model_dump() | changes)


def _table(model: str | None, name: str, recipe: str | None = None) -> dict[str, Any]:
    if model is None:
        return {}
    table = getattr(card(model), name)
    if recipe:
        table = table.get(recipe, {})
        if "like" in table:
            if not (beneath := _table(model, name, like := table["like"])):
                raise InputError(f'The recipe {recipe} is like "{like}", which is no recipe.')
            return beneath | table
        if not table.get("inherit", True):
            return table
    return _table(card(model).extends, name, recipe) | table


def _sizes(graph: Graph, layers: int) -> dict[str, int]:
    sizes = {"users": graph.n_users, "items": graph.n_items, "edges": graph.n_edges}
    return {name: max(size, 1) for name, size in sizes.items()} | {"depth": layers + 1}


def _follow(rule: dict[str, float], sizes: dict[str, int]) -> float:
    value = rule["scale"] * math.prod(size ** rule.get(name, 0) for name, size in sizes.items())
    return min(max(value, rule.get("least", 0)), rule.get("most", math.inf))
