"""Each model's file in `models/`: its paper, equation, recipes and published figures."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from explorer.locations import bundled


@dataclass(frozen=True)
class Card:
    title: str
    paper: str
    equation: str  # LaTeX
    symbols: str  # what the equation's symbols stand for, in Markdown
    change: str  # what it adds to, or removes from, the model before it
    recipes: dict[str, dict[str, Any]]  # the first is the default
    defaults: dict[str, Any] = field(default_factory=dict)  # under every recipe
    small: dict[str, Any] = field(default_factory=dict)  # over the default recipe, on tiny graphs
    extends: str | None = None  # the model whose defaults, recipes and small settings lie beneath
    no_layers: str | None = None  # why K does not apply
    no_map: str | None = None  # why there are no vectors to draw
    published: list[dict[str, Any]] = field(default_factory=list)


@cache
def read_card(model: str) -> Card:
    return Card(**tomllib.loads((bundled("models") / f"{model}.toml").read_text("utf-8")))
