"""Options that several commands share."""

from typing import Annotated

import typer

Model = Annotated[str, typer.Option(metavar="NAME", help="Such as lightgcn, mf or ease.")]
Seed = Annotated[int, typer.Option(min=0, help="Seeds the split, the start and all sampling.")]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="auto takes CUDA if it can.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help='Spread the work over a Dask cluster, or "local" workers.'
    ),
]
