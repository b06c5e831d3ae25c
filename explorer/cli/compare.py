"""The `compare` command."""

import json
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.cli.data_options import DataRequest, takes_data
from explorer.cli.options import AsJson, Device, Scheduler, ScoreAll, Seed
from explorer.cli.paths import check_outputs, path_option
from explorer.errors import InputError
from explorer.progress import terminal_progress

if TYPE_CHECKING:
    from explorer.comparison.results import Comparison
    from explorer.comparison.verdict import Verdict

INTERRUPTED = 130
_READING = "Intervals are 95%, paired; ± is over seeds; p has Holm's correction."


@takes_data
def compare(
    data: DataRequest,
    test: Annotated[
        Path | None, path_option("FILE", "Test on this file; tune and fit on DATA.")
    ] = None,
    lists: Annotated[
        list[Path] | None,
        path_option(
            "FILE", "Lists from elsewhere: user, item, and rank or score. May be repeated."
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A further model to include. May be repeated."),
    ] = None,
    layers: Annotated[
        str, typer.Option(metavar="K", help="The depths, such as 0-4 or 1,3. K=0 is always in.")
    ] = "0-4",
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", help="Trainings of each model; by default 3 for the verdict's."),
    ] = None,
    trials: Annotated[int, typer.Option(metavar="N", help="Tuning trials for each model.")] = 4,
    steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Optimiser steps in each training.")
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as paper, for LightGCN and each --model with it."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="A setting of LightGCN and each --model. A second value for a key adds a row.",
        ),
    ] = None,
    at: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="A cut-off, 20 by default. May be repeated."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The row to test the others against, such as ease or lightgcn:3."
        ),
    ] = None,
    allow_repeats: Annotated[
        bool, typer.Option("--allow-repeats", help="Offer and count items that a user already had.")
    ] = False,
    train_last_layer: Annotated[
        bool, typer.Option("--train-last-layer", help="Also train models on layer K alone.")
    ] = False,
    score_all: ScoreAll = False,
    out: Annotated[
        Path | None, path_option("REPORT.html", "Write a self-contained report.")
    ] = None,
    table: Annotated[
        Path | None, path_option("OUT.csv|.tex", "Write the figures as CSV or LaTeX.")
    ] = None,
    users: Annotated[
        Path | None, path_option("OUT.csv", "Write each test user's hits at each depth.")
    ] = None,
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
    from explorer.comparison.report import report_html
    from explorer.comparison.request import Sweep
    from explorer.comparison.tables import check_table_name, table_contents
    from explorer.comparison.verdict import verdict_of
    from explorer.formats.exports import check_table, format_of, write_file, write_table

    wanted = Sweep(
        _depths(layers),
        tuple(model or ()),
        seeds,
        seed,
        trials,
        steps,
        train_last_layer,
        device,
        recipe,
        tuple(settings or ()),
        tuple(at or Sweep.at),
        against,
        allow_repeats,
        score_all,
    )
    if out and (out.is_dir() or out.suffix.lower() not in (".html", ".htm")):
        raise InputError(f"The report is an HTML file, so --out should end in .html, not {out}.")
    if table:
        check_table_name(table)
    if users:
        check_table(format_of(users))
    check_outputs(out, table, users, inputs=[*data.files, test, *(lists or ())])
    with executor_for(scheduler, device) as executor:
        loaded = data.load()
        with terminal_progress() as progress, _stopping_on_interrupt() as stop:
            found = sweep.compare(
                loaded.graph,
                wanted,
                split=loaded.options.split,
                test=data.load_test(test, loaded),
                lists=lists or (),
                source=data.words() + (["--test", str(test)] if test else []),
                executor=executor,
                stop=stop,
                progress=progress,
            )
    verdict = verdict_of(found)
    if verdict is None:
        print("Stopped before two depths had a result.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED)
    for note in verdict.notes:
        print(f"Note: {note}", file=sys.stderr)
    print(json.dumps(_facts(found, verdict)) if as_json else _summary(found, verdict))
    if table:
        write_file(table_contents(found, found.rows, table.suffix), table)
        print(f"Wrote the table to {table}", file=sys.stderr)
    if users:
        write_table(found.users(), users)
        print(f"Wrote the users to {users}", file=sys.stderr)
    if out:
        with terminal_progress() as progress:
            page = report_html(found, loaded.name, progress)
        write_file(page.encode(), out)
        print(f"Wrote the report to {out}", file=sys.stderr)
    if not found.complete:
        raise typer.Exit(INTERRUPTED)


def _depths(text: str) -> tuple[int, ...]:
    found = [re.fullmatch(r"\s*([0-9]{1,2})(?:-([0-9]{1,2}))?\s*", p) for p in text.split(",")]
    ranges = [range(int(part[1]), int(part[2] or part[1]) + 1) if part else None for part in found]
    if not all(ranges):
        raise InputError(f'--layers takes depths such as 0-4 or 1,3, not "{text}".')
    return tuple(depth for each in ranges for depth in each or ())


@contextmanager
def _stopping_on_interrupt() -> Iterator[Event]:
    """The first Ctrl-C sets the event, and a second one interrupts as usual."""

    def on_interrupt(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, usual)

    stop = Event()
    usual = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, usual)


def _facts(found: "Comparison", verdict: "Verdict") -> dict[str, Any]:
    from dataclasses import asdict

    from explorer.comparison.advice import advice_of
    from explorer.comparison.gains import relations_of
    from explorer.comparison.people import luck, verdict_pair
    from explorer.comparison.standings import facts

    advice, by_luck = advice_of(found), luck(*verdict_pair(found), found.sweep.at[0])
    assert advice
    return {
        "verdict": verdict.answer,
        "best_layers": verdict.best_layers,
        "sentence": verdict.sentence,
        "gain": {"layers": verdict.layers, **asdict(verdict.gain)},
        "users": verdict.users._asdict(),
        "users_by_luck": by_luck and {"title": by_luck[0].title, **by_luck[1]._asdict()},
        "advice": {
            "model": advice.best.run.settings.model,
            "title": advice.best.title,
            "sentence": advice.sentence,
            "keep": advice.keep.title if advice.keep else None,
            "gains": {title: asdict(gain) for title, gain in advice.gains.items()},
            "ladder": [
                {"title": title, "recall@20": recall, "gain": gain and asdict(gain)}
                for title, recall, gain in advice.ladder
            ],
        },
        "links": {
            each.name: {
                "sentence": each.sentence,
                "gain": asdict(each.gain),
                "groups": {who: asdict(gain) for who, gain in each.groups.items()},
            }
            for each in relations_of(found)
        },
        "results": facts(found),
        "against": found.base and found.base.title,
        "on_lists": verdict.on_lists,
        "on_models": verdict.on_models,
        "notes": verdict.notes,
        "complete": found.complete,
        "seconds": found.seconds,
    }


def _summary(found: "Comparison", verdict: "Verdict") -> str:
    from textwrap import fill

    from explorer.comparison.advice import advice_of
    from explorer.comparison.gains import relations_of
    from explorer.comparison.people import tally_sentence, verdict_pair
    from explorer.comparison.standings import standings
    from explorer.comparison.verdict import CAVEAT, method
    from explorer.runs.exports import reproducing_command

    table = standings(found.rows, found.base, found.sweep.at).set_index("Model").rename_axis(None)
    accuracy = table.columns.get_loc("Tail recall")
    hint = "" if found.bench.later else " (leave out --no-refit to use all of DATA)"
    advice = advice_of(found)
    assert advice
    ladder = ["What each idea adds to test Recall@20:", *advice.ladder_lines()]
    return "\n\n".join(
        [
            table.iloc[:, :accuracy].to_string(),
            table.iloc[:, accuracy:].to_string(),
            fill(f"{method(found)} {_READING} {CAVEAT}", 100),
            *["\n".join(ladder)] * (len(advice.ladder) > 2),  # or else the verdict says it all
            fill(tally_sentence(*verdict_pair(found), found.sweep.at[0]), 100),
            *(fill(each.sentence, 100) for each in relations_of(found)),
            f"{fill(advice.sentence, 100)}\nTo train {advice.best.title} again{hint}:\n"
            + reproducing_command(advice.best.run),
            f"Verdict: {verdict.answer}. {verdict.sentence}",
            *verdict.on_matches,
        ]
    )
