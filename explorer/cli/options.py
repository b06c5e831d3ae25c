"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Model = Annotated[str, typer.Option(metavar="NAME", help="Such as lightgcn, mf or ease.")]
Seed = Annotated[int, typer.Option(min=0, help="Seeds the split, the start and all sampling.")]
Device = Annotated[
    str,
    typer.Option(
        metavar="auto|cpu|cuda", help="auto follows EXPLORER_DEVICE, or takes a card that works."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
ScoreAll = Annotated[
    bool, typer.Option("--score-all", help="Score all test users, however large the graph.")
]
PageUsers = Annotated[
    list[str] | None,
    typer.Option(metavar="ID", help="Put this user's id and history in the page. May be repeated."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help='Spread the work over a Dask cluster, or "local" workers.'
    ),
]
_Plugins = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE.py", help="Run a file that registers a model. May be repeated."),
]


def takes_plugins(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--plugin` to a command, and load those files before it starts."""
    parameters = [
        *inspect.signature(command, eval_str=True).parameters.values(),
        inspect.Parameter(
            "plugin", inspect.Parameter.KEYWORD_ONLY, annotation=_Plugins, default=None
        ),
    ]

    @functools.wraps(command)
    def with_plugins(plugin: list[str] | None, **given: Any) -> None:
        for file in plugin or ():
            from explorer.recommenders.plugins import load_plugin

            load_plugin(file)
        command(**given)

    return with_parameters(with_plugins, parameters)


def with_parameters(
    command: Callable[..., None], parameters: list[inspect.Parameter]
) -> Callable[..., None]:
    """Show Typer these parameters in place of the function's own."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
