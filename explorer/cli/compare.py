"""The `compare` command."""

import json
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.cli.data_options import DataRequest, takes_data
from explorer.cli.options import AsJson, Device, PageUsers, Scheduler, ScoreAll, Seed
from explorer.cli.paths import check_outputs, path_option
from explorer.errors import InputError
from explorer.progress import terminal_progress

INTERRUPTED = 130


def _option(metavar: str, meaning: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=meaning)


@takes_data
def compare(
    data: DataRequest,
    test: Annotated[Path | None, path_option("FILE", "Test on this file; fit on DATA.")] = None,
    lists: Annotated[
        list[Path] | None,
        path_option("FILE", "Outside lists: user, item, and rank or score. May be repeated."),
    ] = None,
    model: Annotated[list[str] | None, _option("NAME", "A further model. May be repeated.")] = None,
    layers: Annotated[str, _option("K", "The depths, such as 1,3. K=0 is always in.")] = "0-4",
    seeds: Annotated[
        int | None, _option("N", "Trainings of each model; by default 3 for the verdict's.")
    ] = None,
    trials: Annotated[int, _option("N", "Tuning trials for each model.")] = 4,
    steps: Annotated[int | None, _option("N", "Optimiser steps in each training.")] = None,
    recipe: Annotated[
        str | None, _option("NAME", "Such as paper, for LightGCN and each --model with it.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        _option("KEY=VALUE", "For LightGCN and each --model. A second value adds a row.", "--set"),
    ] = None,
    at: Annotated[list[int] | None, _option("N", "A cut-off, or else 20. May be repeated.")] = None,
    against: Annotated[
        str | None, _option("NAME", "The row to test the others against: ease, lightgcn:3, ...")
    ] = None,
    allow_repeats: Annotated[
        bool, typer.Option("--allow-repeats", help="Offer and count items that a user already had.")
    ] = False,
    train_last_layer: Annotated[
        bool, typer.Option("--train-last-layer", help="Also train models on layer K alone.")
    ] = False,
    score_all: ScoreAll = False,
    out: Annotated[Path | None, path_option("REPORT.html", "Write an offline report.")] = None,
    user: PageUsers = None,
    table: Annotated[Path | None, path_option("OUT.csv|.tex", "Write the figures.")] = None,
    users: Annotated[Path | None, path_option("OUT.csv", "Write each user's hits by K.")] = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Say whether depth helps on DATA, and which model is best.

    Ctrl-C keeps what has finished.
    """
    from explorer.cluster import executor_for
    from explorer.comparison import sweep
    from explorer.comparison.comparison import as_facts, as_text
    from explorer.comparison.request import Sweep
    from explorer.comparison.tables import table_contents
    from explorer.comparison.verdict import verdict_of
    from explorer.formats.exports import check_table, format_of, write_file, write_table
    from explorer.page.story import named_users, show

    wanted = Sweep(
        layers=_depths(layers),
        models=tuple(model or ()),
        seeds=seeds,
        seed=seed,
        trials=trials,
        steps=steps,
        train_last_layer=train_last_layer,
        device=device,
        recipe=recipe,
        set=tuple(settings or ()),
        at=tuple(at or Sweep.at),
        against=against,
        allow_repeats=allow_repeats,
        score_all=score_all,
    )
    if out and (out.is_dir() or out.suffix.lower() not in (".html", ".htm")):
        raise InputError(f"The report is an HTML file, so --out should end in .html, not {out}.")
    if user and not out:
        raise InputError("--user names someone to show in the report, so it needs --out.")
    if table and table.suffix.lower() not in (".csv", ".tex"):
        raise InputError(f"The table's name should end in .csv or .tex, not {table}.")
    if users:
        check_table(format_of(users))
    check_outputs(out, table, users, inputs=[*data.files, test, *(lists or ())])
    with executor_for(scheduler, device) as executor:
        loaded = data.load()
        named_users(loaded.graph, user)  # A wrong id is refused before the long work.
        with terminal_progress() as progress:
            found = sweep.compare(
                loaded.graph,
                wanted,
                split=loaded.options.split,
                test=data.load_test(test, loaded),
                lists=lists or (),
                source=data.words() + (["--test", str(test)] if test else []),
                executor=executor,
                progress=progress,
            )
    verdict = verdict_of(found)
    assert verdict  # An interrupt that comes before two depths have a result is raised again.
    for note in verdict.notes:
        print(f"Note: {note}", file=sys.stderr)
    print(json.dumps(as_facts(found)) if as_json else as_text(found))
    if table:
        write_file(table_contents(found, found.rows, table.suffix), table)
        print(f"Wrote the table to {table}", file=sys.stderr)
    if users:
        write_table(found.users(), users)
        print(f"Wrote the users to {users}", file=sys.stderr)
    if out:
        with terminal_progress() as progress:
            show(found, user, name=loaded.name, progress=progress).save(out)
        print(f"Wrote the report to {out}", file=sys.stderr)
    if not found.complete:
        raise typer.Exit(INTERRUPTED)


def _depths(text: str) -> tuple[int, ...]:
    depths: list[int] = []
    for part in text.split(","):
        ends = re.fullmatch(r"\s*([0-9]{1,2})(?:-([0-9]{1,2}))?\s*", part)
        if not (ends and (span := range(int(ends[1]), int(ends[2] or ends[1]) + 1))):
            raise InputError(f'--layers takes depths such as 0-4 or 1,3, not "{text}".')
        depths += span
    return tuple(depths)
