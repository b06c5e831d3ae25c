"""Every model, by name, in the order in which they are offered."""

import re
from dataclasses import replace
from importlib import import_module
from inspect import cleandoc, isfunction
from typing import Any, TypeVar

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.recommenders.abilities import Ability
from explorer.recommenders.base import Recommender, why_unsuited
from explorer.recommenders.cards import Card, read_card
from explorer.recommenders.gradient import GradientRecommender

DEFAULT_MODEL = "lightgcn"
MODELS: dict[str, type[Recommender]] = {}

Kind = TypeVar("Kind", bound=type[Recommender])


def register(kind: Kind) -> Kind:
    """Offer a model everywhere, under its `name`. Use it as a class decorator.

    Args:
        kind: A subclass of `Recommender` with a `name` of its own. Where its `card` is silent, it
            takes its title and description from the class, and its recipes from the model that
            it subclasses.
    """
    if not (isinstance(kind, type) and issubclass(kind, Recommender)):
        raise InputError(f"Only a subclass of explorer.Recommender is a model, not {kind!r}.")
    name = vars(kind).get("name")
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_-]*", name)):
        raise InputError(
            f"{kind.__name__} needs a name of its own, of lower-case letters, digits, - and _, "
            f'such as: name = "{kind.__name__.lower()}"'
        )
    # A notebook's cell may be run again, so a module may replace its own model.
    if name in MODELS and MODELS[name].__module__ != kind.__module__:
        raise InputError(f'There is already a model named "{name}". Give this one another name.')
    settings = [each for each in kind.settings_class.model_fields if each != "model"]
    if unknown := [each for each in vars(kind).get("tunes", ()) if each not in settings]:
        raise InputError(f'{name} tunes "{unknown[0]}", which is not one of its settings.')
    about = _completed_card(kind)
    about.check(settings, f"The card of {name}")
    kind.card, MODELS[name] = about, kind
    return kind


def model_class(name: str) -> type[Recommender]:
    if name not in MODELS:
        known = ", ".join(MODELS)
        raise InputError(f'Unknown model "{name}". Choose from {known}, or add --plugin.')
    return MODELS[name]


def card(name: str) -> Card:
    return model_class(name).card


def model_title(model: str, layers: int) -> str:
    """Return a title such as "LightGCN at K=2" or "EASE"."""
    if model not in MODELS:
        return model
    return card(model).title + ("" if card(model).no_layers else f" at K={layers}")


def applies(name: str, graph: Graph) -> bool:
    """Whether the graph has the kind of data that the model needs."""
    return not why_unsuited(model_class(name), graph)


def models_that_can(ability: Ability) -> list[str]:
    return [name for name, kind in MODELS.items() if kind.can(ability)]


def _description(kind: type[Recommender]) -> str:
    """Return the first paragraph of the class's docstring, or else name what it overrides."""
    if kind.__doc__:
        return " ".join(cleandoc(kind.__doc__).split("\n\n")[0].split())
    own = [name for name, each in vars(kind).items() if isfunction(each) and name[0] != "_"]
    return f"Has its own {', '.join(own)}." if own else ""


def _completed_card(kind: type[Recommender]) -> Card:
    parent: Any = next((each for each in kind.__mro__[1:] if each in MODELS.values()), None)
    given = vars(kind).get("card") or Card(no_layers=parent.card.no_layers if parent else None)
    title = given.title or kind.__name__
    extends = given.extends or (parent.name if parent else None)
    if issubclass(kind, GradientRecommender) and kind.name != DEFAULT_MODEL:
        extends = extends or DEFAULT_MODEL
    no_vectors = kind.embeddings is Recommender.embeddings
    about = replace(
        given,
        title=title,
        after=given.after or (parent.name if parent else None),
        change=given.change or _description(kind),
        no_map=given.no_map or (f"{title} has no vectors to draw." if no_vectors else None),
        extends=extends,
    )
    if about.recipes:
        return about
    if not extends:
        return replace(about, recipes={"exact": {}})
    # What the model itself sets, in its card or its settings class, beats what it borrows.
    borrowed = model_class(extends)
    theirs = {name: each.default for name, each in borrowed.settings_class.model_fields.items()}
    own = {
        name: each.get_default(call_default_factory=True)
        for name, each in kind.settings_class.model_fields.items()
        if not each.is_required() and (name not in theirs or theirs[name] != each.default)
    } | about.defaults
    return replace(
        about, recipes=dict.fromkeys(borrowed.card.recipes, own), small=own | about.small
    )


def _register_builtin(*names: str) -> None:
    """Each has its class in `builtin/NAME.py`, and its card in `models/NAME.toml`."""
    for name in names:
        defined = vars(import_module(f"explorer.recommenders.builtin.{name}")).values()
        kind = next(each for each in defined if getattr(each, "name", None) == name)
        kind.card = read_card(f"{name}.toml")
        register(kind)


_register_builtin("popularity", "trending", "userknn", "itemknn", "ease", "filter")  # closed forms
_register_builtin("mf", "ncf", "ngcf", "lightgcn", "sgl", "simgcl", "pinsage", "blend")  # trained
_register_builtin("gcmc", "graphrec")  # These predict ratings.
