"""Every choice about reading data, declared once for the page, the commands and Python."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, get_args, get_origin

from explorer.errors import InputError
from explorer.graph.split_kinds import chosen_day

NO_COLUMN = "none"
ALL_ROWS = "all"
EACH_ROW = "row"
RULES = ("keep", "drop")
LABELS = ("title", "category")
ROLES = ("user", "item", "rating", "quantity", "returns", "time", *LABELS)
LAYOUT = ("format", "encoding", "separator", "header", "sheet", "decimal")  # they shape the table


@dataclass(frozen=True)
class Kind:
    """What a kind of file declares. In every other way, the reader treats all kinds alike."""

    unit: str  # what its rows become
    ids: tuple[str, ...]  # the roles that every row needs
    others: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()  # the roles whose ids should be the graph's

    @property
    def roles(self) -> tuple[str, ...]:
        return (*self.ids, *self.others)

    @property
    def pair(self) -> tuple[str, ...]:
        """The roles of a list's owner and of its entries."""
        return ("user", *self.ids)[-2:]

    @property
    def options(self) -> tuple[str, ...]:
        own = ["date_order"] if "time" in self.roles else []
        own += ["fill_down"] if self.unit == "edges" else []
        columns = (f"{role}_column" for role in self.roles)
        return (*columns, *LAYOUT, "item_separator", "doubts", *RULES, *own)


KINDS = {
    "data": Kind("edges", ROLES[:2], ROLES[2:]),
    "test": Kind("edges", ROLES[:2], ("rating", "quantity", "returns", "time")),
    "items": Kind("items", ("item",), LABELS, nodes=("item",)),
    "user_links": Kind("friendships", ("user", "friend"), ("time",), nodes=("user", "friend")),
    "item_links": Kind("tag links", ("item", "tag"), ("time",), nodes=("item",)),
    "lists": Kind("entries", ("user", "item"), ("rank", "score", "list")),
    "filter": Kind("items", ("item",), nodes=("item",)),
}
COMPANIONS = ("items", "user_links", "item_links", "test")
REPEATED = (*RULES, *(f"{kind}_option" for kind in COMPANIONS))
ONLY_FOR_COMPANIONS = tuple(f"{role}_column" for role in ("friend", "tag", "rank", "score", "list"))
_VALUES = "yes|none|no|note|table|matrix|baskets"  # that messages give after an option
_ITEMS_OWN = {"item_column": "items_id_column", "sheet": "items_sheet"}


def _choice(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class DataOptions:
    """How to read data. Whatever is left at None or "auto" is worked out from the file.

    A column is given by its name or its position from 1, and "none" leaves it unused.
    """

    format: Literal[
        "auto", "table", "adjacency", "baskets", "matrix", "xlsx", "parquet", "json", "graphml"
    ] = _choice("auto", "The form of DATA. As baskets, each line is one user's items.")
    encoding: str | None = _choice(None, "The text's encoding, such as utf-8 or cp1252.")
    separator: str | None = _choice(None, 'Between fields: a character, "::", "tab" or "space".')
    header: Literal["auto", "yes", "no"] = _choice("auto", "Whether a row names the columns.")
    sheet: str | None = _choice(None, "The workbook's sheet, or the file inside a zip.")
    user_column: str | None = _choice(None, 'The users\' column: a name, a position, or "row".')
    item_column: str | None = _choice(None, "The items' column.")
    rating_column: str | None = _choice(None, 'The ratings\' column, or "none".')
    quantity_column: str | None = _choice(None, 'The quantities\' column, or "none".')
    returns_column: str | None = _choice(None, 'The column of returns or refunds, or "none".')
    time_column: str | None = _choice(None, 'The times\' column, or "none".')
    title_column: str | None = _choice(None, "The titles' column, in DATA or the item table.")
    category_column: str | None = _choice(None, "The categories' column, in either of them.")
    friend_column: str | None = None
    tag_column: str | None = None
    rank_column: str | None = None
    score_column: str | None = None
    list_column: str | None = None
    items_id_column: str | None = _choice(None, "The ids' column in the item table.")
    tags_from: str | None = _choice(None, "The item table's column whose values become tags.")
    items_sheet: str | None = _choice(None, "The item table's sheet, or its file inside a zip.")
    date_order: Literal[
        "auto", "day-first", "month-first", "year-first", "month-year", "month-day"
    ] = _choice("auto", "How to read a date such as 01/02/2024, or such as Jan-05.")
    decimal: Literal["auto", "point", "comma"] = _choice("auto", "The decimal mark in numbers.")
    item_separator: str | None = _choice(None, 'Between items in a cell: "|", "comma" or "none".')
    fill_down: str | None = _choice(
        None,
        'Give a blank user the one above, within this column\'s groups, "all" rows, or "none".',
    )
    keep: tuple[str, ...] = _choice((), 'Keep only rows with COLUMN=VALUE, or "COLUMN=ONE|OTHER".')
    drop: tuple[str, ...] = _choice((), 'Drop rows with COLUMN=VALUE. "none" keeps even totals.')
    doubts: Literal["ask", "note"] = _choice("ask", "What to do if the result looks misread.")
    min_rating: float | None = _choice(None, "Drop rows rated below this.")
    min_degree: int = _choice(0, "Keep only users and items with at least this many edges.")
    split: str = _choice(
        "auto",
        "Hold out all from a day such as 2011-11-09 on, or the newest tenth (date), each user's "
        "newest edges (time), or any (random). auto takes the first that the data supports.",
    )
    items_option: tuple[str, ...] = _choice((), "How to read --items, such as header=no.")
    user_links_option: tuple[str, ...] = _choice((), "The same for --user-links.")
    item_links_option: tuple[str, ...] = _choice((), "The same for --item-links.")
    test_option: tuple[str, ...] = _choice((), "The same for --test, where it differs from DATA.")

    def __post_init__(self) -> None:
        for option in fields(self):
            value, allowed = getattr(self, option.name), get_args(option.type)
            if get_origin(option.type) is Literal and value not in allowed:
                name = option.name.replace("_", " ")
                raise InputError(f'Unknown {name} "{value}". Choose from {", ".join(allowed)}.')
        for name in REPEATED:
            given = getattr(self, name) or ()
            given = as_words(given) if isinstance(given, Mapping) else given
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        for name in RULES:
            self.rules(name)
        for kind in COMPANIONS:
            from_words(getattr(self, f"{kind}_option"), kind)
        if self.item_separator == "":
            raise InputError('The item separator cannot be empty. To split no cell, give "none".')
        chosen_day(self.split)
        if self.separator is not None and not re.fullmatch('[^\r\n"]+', self.separator):
            raise InputError("The separator cannot be empty, a quote or a line break.")
        if self.min_rating is not None and not math.isfinite(self.min_rating):
            raise InputError(f"The minimum rating must be a number, not {self.min_rating}.")
        if self.min_degree < 0:
            raise InputError(f"The minimum degree must be 0 or more, not {self.min_degree}.")

    def column(self, role: str) -> str | None:
        choice = getattr(self, f"{role}_column")
        return None if choice is None else str(choice)

    def of(self, kind: str) -> "DataOptions":
        """Return the options that apply to one kind of file."""
        if kind == "data":
            return self
        shared: dict[str, Any] = {"encoding": self.encoding, "doubts": self.doubts}
        if kind == "items":
            shared |= {own: getattr(self, name) for own, name in _ITEMS_OWN.items()}
            shared |= {f"{role}_column": self.column(role) for role in LABELS}
        elif kind == "test":
            shared = {name: getattr(self, name) for name in (*KINDS[kind].options, "min_rating")}
        else:
            shared |= {"date_order": self.date_order, "min_degree": self.min_degree}
        return DataOptions(**shared | from_words(getattr(self, f"{kind}_option"), kind))

    def choosing(self, kind: str, **choices: Any) -> "DataOptions":
        """These options with other choices for one file. None undoes a choice."""
        if kind == "data":
            defaults = {name: getattr(DataOptions, name) for name in choices}
            return replace(self, **defaults | {k: v for k, v in choices.items() if v is not None})
        own = [name for name in _ITEMS_OWN if kind == "items" and name in choices]
        changes: dict[str, Any] = {_ITEMS_OWN[name]: choices.pop(name) for name in own}
        chosen = from_words(getattr(self, f"{kind}_option"), kind) | choices
        changes[f"{kind}_option"] = as_words(chosen)
        return replace(self, **changes)

    @property
    def ruled_columns(self) -> list[str]:
        return [column for option in RULES for column in self.rules(option)]

    def rules(self, option: str) -> dict[str, list[str]]:
        """The values that the rules of "keep" or of "drop" name, by column."""
        rules: dict[str, list[str]] = {}  # two rules on one column are alternatives
        for rule in (rule for rule in getattr(self, option) if rule != NO_COLUMN):
            column, equals, values = str(rule).partition("=")
            if not (column.strip() and equals):
                raise InputError(f'{flag(option)} takes COLUMN=VALUE, not "{rule}".')
            rules.setdefault(column.strip(), []).extend(map(str.strip, values.split("|")))
        return rules

    def changed(self) -> dict[str, Any]:
        """The choices that are not at their defaults. `DataOptions(**changed)` restores them."""
        values = ((option, getattr(self, option.name)) for option in fields(self))
        return {option.name: value for option, value in values if value != option.default}

    def words(self) -> list[str]:
        """The same choices as command-line words."""
        return [
            word
            for name, value in self.changed().items()
            for each in (value if name in REPEATED else [value])
            for word in (flag(name), str(each))
        ]


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def as_words(choices: Mapping[str, Any]) -> tuple[str, ...]:
    """A file's own choices as words such as "header=no"."""
    return tuple(
        f"{flag(name)[2:]}={each}"
        for name, value in choices.items()
        for each in (value if isinstance(value, tuple | list) else [value])
        if each is not None
    )


def from_words(words: tuple[str, ...], kind: str) -> dict[str, Any]:
    choices: dict[str, Any] = {}
    for word in words:
        name, equals, value = word.partition("=")
        name = name.strip().lstrip("-").replace("-", "_")
        if not equals or name not in KINDS[kind].options:
            names = ", ".join(flag(each)[2:] for each in KINDS[kind].options)
            raise InputError(f'{flag(kind)}-option takes NAME=VALUE, not "{word}". Names: {names}.')
        choices[name] = (*choices.get(name, ()), value) if name in RULES else value
    return choices


def reworded(message: str, kind: str) -> str:
    """Turn "--header no" into "--items-option header=no", as it is typed for a further file."""
    if kind == "data":
        return message
    names = "|".join(flag(name)[2:] for name in KINDS[kind].options)
    mention = rf'--({names})\b(?: ({_VALUES}|\d+|"[^"]*"|\S+=\S+)(?!\w))?'
    return re.sub(mention, lambda m: f"{flag(kind)}-option {m[1]}={m[2] or '…'}", message)


class ChoiceNeeded(InputError):
    """The file can be read in more than one way, and the option named here settles which."""

    def __init__(
        self, question: str, option: str, answers: tuple[str, ...], kind: str = "data"
    ) -> None:
        super().__init__(question, option, answers, kind)
        self.question, self.option, self.answers, self.kind = question, option, answers, kind

    @property
    def with_answers(self) -> str:
        if not self.answers:
            return self.question
        return f"{self.question} Choose with {flag(self.option)}: {', '.join(self.answers[:30])}."

    def about(self, kind: str) -> "ChoiceNeeded":
        """Return the same question about a further file, with the option that answers it."""
        question = reworded(self.question, kind)
        if kind == "items" and self.option in _ITEMS_OWN:
            return type(self)(question, _ITEMS_OWN[self.option], self.answers, kind)
        return type(self)(question, f"{kind}_option", as_words({self.option: self.answers}), kind)

    def __str__(self) -> str:
        return self.with_answers


class Doubt(ChoiceNeeded):
    """The file can be read, but the result looks wrong. `doubts="note"` takes it as it is."""

    def __str__(self) -> str:
        as_it_is = reworded("If it is right as it is, add --doubts note.", self.kind)
        return f"{self.with_answers} {as_it_is}"
