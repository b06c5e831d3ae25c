"""The `train` command."""

import json
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.cli.data_options import DataRequest, takes_data
from explorer.cli.options import AsJson, Device, Model, ScoreAll, Seed
from explorer.cli.paths import check_outputs, path_option
from explorer.errors import InputError
from explorer.progress import terminal_progress

if TYPE_CHECKING:
    from explorer.runs.run import Run


@takes_data
def train(
    data: DataRequest,
    test: Annotated[
        Path | None, path_option("FILE", "Score on this file; fit on all of DATA.")
    ] = None,
    model: Model = "lightgcn",
    layers: Annotated[int | None, typer.Option(metavar="K", help="Propagation layers.")] = None,
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as fast, paper or softmax.")
    ] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Optimiser steps.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Any other setting, such as dimensions=32."
        ),
    ] = None,
    no_refit: Annotated[
        bool, typer.Option("--no-refit", help="Do not fit the model again on all edges.")
    ] = False,
    score_all: ScoreAll = False,
    out: Annotated[Path | None, path_option("RUN", "Save here, not with the app's runs.")] = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Train a model, score it on held-out edges, and save the run."""
    from explorer.formats.drafts import claiming
    from explorer.locations import runs_folder
    from explorer.runs import make
    from explorer.runs.storage import check_destination, save_run
    from explorer.training.recipes import check_names, parse_setting

    given: dict[str, Any] = {"layers": layers, "steps": steps, "seed": seed or None}
    chosen = {name: value for name, value in given.items() if value is not None}
    for name, value in map(parse_setting, settings or []):
        if chosen.setdefault(name, value) != value:
            raise InputError(f'"{name}" is given twice: as {chosen[name]} and as {value}.')
    check_names(model, recipe, chosen)
    check_outputs(out or runs_folder())
    with claiming(out) if out else nullcontext():
        earlier = check_destination(out) if out else None
        began = time.perf_counter()
        loaded = data.load()
        test_graph = data.load_test(test, loaded)
        seconds_reading = time.perf_counter() - began
        with terminal_progress() as progress:
            run = make.train(
                loaded.graph,
                model,
                recipe=recipe,
                test=test_graph,
                split=loaded.options.split,
                refit=not no_refit,
                score_all=score_all,
                device=device,
                progress=progress,
                **chosen,
            )
        run.record.source = data.words() + (["--test", str(test)] if test else [])
        run.record.seconds["read"] = seconds_reading
        folder = save_run(run, out or runs_folder() / run.record.id)
    if earlier:
        print(f"Note: this run replaced the earlier one in {folder}.", file=sys.stderr)
    for note in run.record.notes:
        print(f"Note: {note}", file=sys.stderr)
    summary = "\n".join([*run.summary(), f"Saved to {folder}"])
    print(json.dumps(_facts(run, folder)) if as_json else summary)
    if run.record.stopped:
        raise typer.Exit(130)  # as a shell reports Ctrl-C


def _facts(run: "Run", folder: Path) -> dict[str, Any]:
    return {
        "model": run.settings.model,
        "layers": run.settings.layers,
        **run.record.model_dump(include={"recipe", "device", "steps", "seconds", "test", "notes"}),
        "settings": run.settings.model_dump(),
        "chosen": run.record.chosen,
        "refitted": run.record.refitted,
        "split": run.split
        and {"kind": run.split.kind, "dates": run.split.dates, "shares": run.split.shares},
        "run": str(folder),
    }
