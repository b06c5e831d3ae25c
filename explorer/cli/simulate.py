"""The `simulate` command."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.cli.data_options import DataRequest, takes_data
from explorer.cli.options import AsJson, Device, Seed
from explorer.errors import InputError
from explorer.progress import terminal_progress

if TYPE_CHECKING:
    from explorer.lab.feedback import Simulation


@takes_data
def simulate(
    data: DataRequest,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="lightgcn unless given. Repeat it to compare."),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="none, fixed, adaptive, propensity or quota. Repeat it to compare."
        ),
    ] = None,
    rounds: Annotated[int, typer.Option(metavar="N", help="Rounds of clicks and retraining.")] = 10,
    explore: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Slots for random items. Alone, it implies fixed."),
    ] = None,
    quota: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Slots kept for the tail. Alone, it implies quota."),
    ] = None,
    layers: Annotated[int | None, typer.Option(metavar="K", help="Propagation layers.")] = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Simulate the feedback loop: recommend, click, retrain, and repeat."""
    from explorer.graph.examples import planted
    from explorer.lab import feedback

    shares = {"explore": explore, "quota": quota}
    plan = feedback.Plan(
        models=model or feedback.Plan.models,
        policies=_policies(policy, explore, quota),
        rounds=rounds,
        layers=layers,
        seed=seed,
        **{name: share for name, share in shares.items() if share is not None},
    )
    graph = data.load().graph
    with terminal_progress() as progress:
        truth = planted(data.source)
        simulation = feedback.simulate(graph, plan, truth, device=device, progress=progress)
    print("Note: This is a simulation.", *simulation.assumptions, sep="\n  ", file=sys.stderr)
    print(json.dumps(_facts(simulation)) if as_json else _summary(simulation))


def _policies(named: list[str] | None, explore: float | None, quota: float | None) -> list[str]:
    from explorer.lab.policies import EXPLORING

    implied = []
    for option, share, takers in (("explore", explore, EXPLORING), ("quota", quota, ("quota",))):
        if share and named and not set(named) & set(takers):
            raise InputError(f"--{option} applies only to --policy {' or '.join(takers)}.")
        if share is not None:
            implied.append(takers[0])
    return named or implied or ["none"]


def _facts(simulation: "Simulation") -> dict[str, Any]:
    """The first model under the first policy is at the top level; `runs` has them all."""
    runs = [
        arm._asdict()
        | {"rounds": [asdict(each) | {"lorenz": each.lorenz.round(4).tolist()} for each in rounds]}
        for arm, rounds in simulation.rounds.items()
    ]
    start = {"start_gini": simulation.start_gini, "assumptions": simulation.assumptions}
    return runs[0] | start | {"runs": runs}


def _summary(simulation: "Simulation") -> str:
    from explorer.lab.findings import loop_finding

    lines = []
    for arm, rounds in simulation.rounds.items():
        lines += [arm.title, "Round   Gini  Coverage  Tail share  Satisfaction  Explored   Clicks"]
        lines += [
            f"{number:5}  {each.gini:.3f}  {each.coverage:8.1%}  {each.tail_share:10.1%}  "
            f"{each.satisfaction:12.3f}  {each.exploration:8.1%}  {each.clicks:7,}"
            for number, each in enumerate(rounds, 1)
        ]
        lines.append("")
    finding = loop_finding(simulation)
    return "\n".join([*lines, finding.sentence if finding else ""])
