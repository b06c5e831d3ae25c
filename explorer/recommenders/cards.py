"""A model's card holds its description and its recipes. The built-in cards are in `models/`."""

import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from explorer.errors import InputError
from explorer.locations import bundled

SIZES = ("users", "items", "edges", "depth")  # A value in a recipe may scale with these.
PICTURES = (
    "degrees",
    "similar users",
    "votes",
    "direct",
    "terms",
    "corruption",
    "noise",
    "walks",
    "levels",
    "attention",
    "spectrum",
    "towers",
)
_PUBLISHED = ("data", "recall", "ndcg", "source", "recipe")

Table = dict[str, Any]


@dataclass(frozen=True)
class Card:
    """Every field is optional: `register` fills in what it can. models/README.md describes them."""

    title: str = ""
    paper: str = ""
    equation: str = ""  # LaTeX
    symbols: str = ""  # what the equation's symbols stand for, in Markdown
    after: str | None = None  # the model that `change` compares it with
    change: str = ""
    no_layers: str | None = None  # why K does not apply
    no_map: str | None = None  # why there are no vectors to draw
    baseline: bool = False  # part of every comparison
    compared_with_times: bool = False  # part of every comparison on data that has times
    yardstick: str | None = None  # the kind of baseline that it is, such as "personal"
    special_case_of: str | None = None  # the model whose sweep over K already holds this one

    picture: str | None = None  # one of PICTURES
    picture_words: str = ""  # what a vote is, or how two vectors meet
    switches: dict[str, str | dict[str, str]] = field(default_factory=dict)  # labels, by setting
    switches_note: str = ""
    all_off: str = ""  # what is left with every switch off

    extends: str | None = None  # the model whose defaults and recipes it starts from
    defaults: Table = field(default_factory=dict)  # shared by all recipes
    recipes: dict[str, Table] = field(default_factory=dict)  # the first is the default
    small: Table = field(default_factory=dict)  # what the default recipe uses on tiny graphs
    published: list[Table] = field(default_factory=list)

    def check(self, settings: Collection[str], where: str) -> None:
        """Refuse any key that would otherwise have no effect."""
        tables = {"defaults": self.defaults, "small": self.small, "switches": self.switches}
        for name, table in tables.items():
            _require_known(table, settings, f"{where}, {name}")
        for name, table in self.recipes.items():
            _require_known(table, [*settings, "like", "inherit"], f"{where}, recipe {name}")
        for table in (self.defaults, self.small, *self.recipes.values()):
            for name, rule in table.items():
                if isinstance(rule, dict):
                    _require_known(rule, ["scale", *SIZES, "least", "most"], f"{where}, {name}")
        for entry in self.published:
            _require_known(entry, _PUBLISHED, f"{where}, published")
        _require_known(filter(None, [self.picture]), PICTURES, f"{where}, picture")


def read_card(path: str | Path) -> Card:
    """Read a card from a TOML file.

    Args:
        path: The file. A relative path is taken from the program's own `models/` folder.
    """
    file = bundled("models") / path
    table = tomllib.loads(file.read_text("utf-8"))
    _require_known(table, [each.name for each in fields(Card)], file.name)
    return Card(**table)


def _require_known(keys: Iterable[str], known: Collection[str], where: str) -> None:
    if unknown := [key for key in keys if key not in known]:
        raise InputError(f'{where}: "{unknown[0]}" is not one of {", ".join(known)}.')
