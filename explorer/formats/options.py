"""Every choice about reading data, declared once for the page, the commands and Python."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args, get_origin

from explorer.errors import InputError
from explorer.graph.split_kinds import chosen_day

ROLES = ("user", "item", "rating", "quantity", "time", "title", "category")
NO_COLUMN = "none"
ALL_ROWS = "all"
EACH_ROW = "row"
RULES = ("keep", "drop")


def _choice(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class DataOptions:
    """What is left at None or "auto" is worked out from the file.

    A column is given by its name or its position from 1, and "none" leaves it unused.
    """

    format: Literal[
        "auto", "table", "adjacency", "baskets", "matrix", "xlsx", "parquet", "json", "graphml"
    ] = _choice("auto", "The form of DATA. As baskets, each line is one user's items.")
    encoding: str | None = _choice(None, "The text's encoding, such as utf-8 or cp1252.")
    separator: str | None = _choice(None, 'Between fields: a character, "::", "tab" or "space".')
    header: Literal["auto", "yes", "no"] = _choice("auto", "Whether a row names the columns.")
    sheet: str | None = _choice(None, "The workbook's sheet, or the file inside a zip.")
    user_column: str | None = _choice(
        None, 'The users\' column: its name, its position from 1, or "row".'
    )
    item_column: str | None = _choice(None, "The items' column.")
    rating_column: str | None = _choice(None, 'The ratings\' column, or "none".')
    quantity_column: str | None = _choice(None, 'The quantities\' column, or "none".')
    time_column: str | None = _choice(None, 'The times\' column, or "none".')
    title_column: str | None = _choice(None, "The titles' column, in DATA or the item table.")
    category_column: str | None = _choice(None, "The categories' column, likewise.")
    items_id_column: str | None = _choice(None, "The ids' column in the item table.")
    tags_from: str | None = _choice(
        None, "A column of the item table, such as category, whose values become tags."
    )
    items_sheet: str | None = _choice(None, "The item table's sheet, or its file inside a zip.")
    date_order: Literal[
        "auto", "day-first", "month-first", "year-first", "month-year", "month-day"
    ] = _choice("auto", "How to read a date such as 01/02/2024, or such as Jan-05.")
    decimal: Literal["auto", "point", "comma"] = _choice(
        "auto", "The decimal mark in a number such as 1,234."
    )
    item_separator: str | None = _choice(
        None, 'Between several items in one cell: a mark such as "|" or "comma", or "none".'
    )
    fill_down: str | None = _choice(
        None,
        'Give a blank user the one above, within this column\'s groups, "all" rows, or "none".',
    )
    keep: tuple[str, ...] = _choice(
        (), 'Keep only rows with COLUMN=VALUE, or "COLUMN=ONE|OTHER". May be repeated.'
    )
    drop: tuple[str, ...] = _choice(
        (), 'Drop rows with COLUMN=VALUE, likewise. "none" keeps even guests, totals and footers.'
    )
    doubts: Literal["ask", "note"] = _choice(
        "ask", "Whether a graph that looks misread stops with a question, or only gets a note."
    )
    min_rating: float | None = _choice(None, "Drop rows rated below this.")
    min_degree: int = _choice(0, "Keep only users and items with at least this many edges.")
    split: str = _choice(
        "auto",
        "Hold out all from a day such as 2011-11-09 on, or the newest tenth (date), each user's "
        "newest edges (time), or any (random). auto takes the first that the data supports.",
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value, allowed = getattr(self, option.name), get_args(option.type)
            if get_origin(option.type) is Literal and value not in allowed:
                raise InputError(
                    f'Unknown {option.name.replace("_", " ")} "{value}". '
                    f"Choose from {', '.join(allowed)}."
                )
        for name in RULES:
            given = getattr(self, name) or ()
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
            self.rules(name)
        if self.item_separator == "":
            raise InputError('The item separator cannot be empty. To split no cell, give "none".')
        chosen_day(self.split)
        if self.separator is not None and (
            not self.separator or set(self.separator) & set('\r\n"')
        ):
            raise InputError("The separator cannot be empty, a quote or a line break.")
        if self.min_rating is not None and not math.isfinite(self.min_rating):
            raise InputError(f"The minimum rating must be a number, not {self.min_rating}.")
        if self.min_degree < 0:
            raise InputError(f"The minimum degree must be 0 or more, not {self.min_degree}.")

    def rules(self, option: str) -> list[tuple[str, list[str]]]:
        """The column and the values of each rule of "keep" or of "drop"."""
        rules: dict[str, list[str]] = {}  # two rules on one column are alternatives
        for rule in (rule for rule in getattr(self, option) if rule != NO_COLUMN):
            column, equals, values = str(rule).partition("=")
            if not (column.strip() and equals):
                raise InputError(
                    f'{flag(option)} takes COLUMN=VALUE, such as event=purchase, not "{rule}".'
                )
            rules.setdefault(column.strip(), []).extend(map(str.strip, values.split("|")))
        return list(rules.items())

    def changed(self) -> dict[str, Any]:
        """The choices that are not at their defaults. `DataOptions(**changed)` restores them."""
        values = ((option, getattr(self, option.name)) for option in fields(self))
        return {option.name: value for option, value in values if value != option.default}

    def words(self) -> list[str]:
        """The same choices as command-line words."""
        return [
            word
            for name, value in self.changed().items()
            for each in (value if name in RULES else [value])
            for word in (flag(name), str(each))
        ]


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


class ChoiceNeeded(InputError):
    """The file can be read in more than one way, and the option named here settles which."""

    def __init__(self, question: str, option: str, answers: tuple[str, ...]) -> None:
        super().__init__(question, option, answers)
        self.question, self.option, self.answers = question, option, answers

    def __str__(self) -> str:
        return f"{self.question} Choose with {flag(self.option)}: {', '.join(self.answers[:30])}."


class Doubt(ChoiceNeeded):
    """The file can be read, but the result looks wrong. `doubts="note"` takes it as it is."""

    def __str__(self) -> str:
        as_it_is = "If it is right as it is, add --doubts note."
        return f"{super().__str__() if self.answers else self.question} {as_it_is}"

    def raise_or_note(self, options: DataOptions, notes: list[str]) -> None:
        if options.doubts == "ask":
            raise self
        notes.append(super().__str__() if self.answers else self.question)
