"""DATA and its options, declared once for every command that reads data."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.cli.options import with_parameters
from explorer.formats.options import ONLY_FOR_COMPANIONS, REPEATED, DataOptions
from explorer.graph.ids import counted
from explorer.progress import progress_bar

if TYPE_CHECKING:
    from explorer.datasets.load import Loaded
    from explorer.formats.reading import Reading
    from explorer.graph.graph import Graph

_SOURCE = Annotated[
    str, typer.Argument(metavar="DATA", help="A file, an example's name or a catalogue name.")
]
_COMPANIONS = {
    "items": "A table of items: titles, categories, features.",
    "user_links": "Friendships or follows: user, user.",
    "item_links": "Tags, genres or series: item, tag.",
}
_ABOUT_THE_GRAPH = ("split", "min_degree", "min_rating", "keep", "drop", "tags_from")
_OPTIONS = [option for option in fields(DataOptions) if option.name not in ONLY_FOR_COMPANIONS]
_keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
_WHAT, _HOW = "What goes into the graph", "How DATA is read, where the guess is wrong"


@dataclass(frozen=True)
class DataRequest:
    """What the user typed about their data. Nothing is read until `load`."""

    source: str
    items: str | None
    options: DataOptions
    user_links: str | None = None
    item_links: str | None = None

    def load(self, tell_rows: bool = True) -> "Loaded":
        """Read DATA, and say on standard error what was assumed and what became of its rows."""
        from explorer.datasets.load import load

        with progress_bar() as advance:
            loaded = load(
                self.source,
                self.items,
                self.options,
                user_links=self.user_links,
                item_links=self.item_links,
                readings={},
                report=advance,
            )
        for reading in loaded.readings.values():
            _tell(reading, tell_rows)
        return loaded

    def load_test(self, file: object | None, loaded: "Loaded") -> "Graph | None":
        """The `--test` file, read like DATA; without one, a catalogue set's published test."""
        from explorer.datasets.load import load_test

        if file is None:
            return loaded.test
        test = load_test(str(file), loaded)
        _tell(loaded.readings["test"], rows=True)
        return test

    @property
    def files(self) -> tuple[str | None, ...]:
        return self.source, self.items, self.user_links, self.item_links

    def words(self) -> list[str]:
        """DATA and its options, as they would be typed."""
        files = zip(("--items", "--user-links", "--item-links"), self.files[1:], strict=True)
        named = [word for option, file in files if file for word in (option, file)]
        return [self.source, *named, *self.options.words()]


def _tell(reading: "Reading", rows: bool) -> None:
    lines = reading.worded_notes
    if rows and (account := reading.account) and reading.kind == "data":
        lines += account.steps
        lines += [f"{counted(n, 'row')} dropped: {why}." for why, n in account.rows_dropped.items()]
    elif rows:
        lines += [*reading.changes, f"{reading.name}: {reading.account}."]
    for line in lines:
        print(f"Note: {line}", file=sys.stderr)


def takes_data(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's first parameter, `data: DataRequest`, into DATA and all of its options."""
    _, *own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [_keyword("source", annotation=_SOURCE)]
    parameters += [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in own]
    for name, meaning in _COMPANIONS.items():
        looks = typer.Option(metavar="FILE", help=meaning, rich_help_panel=_WHAT)
        parameters.append(_keyword(name, annotation=Annotated[str | None, looks], default=None))
    for option in _OPTIONS:
        panel = _WHAT if option.name in _ABOUT_THE_GRAPH else _HOW
        looks = typer.Option(help=option.metadata["help"], rich_help_panel=panel)
        kind, default = option.type, option.default
        if option.name in REPEATED:
            kind, default = list[str] | None, None
        parameters.append(_keyword(option.name, annotation=Annotated[kind, looks], default=default))

    @functools.wraps(command)
    def with_data(source: str, items: str | None, **given: Any) -> None:
        options = DataOptions(**{found.name: given.pop(found.name) for found in _OPTIONS})
        links = given.pop("user_links"), given.pop("item_links")
        command(DataRequest(source, items, options, *links), **given)

    return with_parameters(with_data, parameters)
