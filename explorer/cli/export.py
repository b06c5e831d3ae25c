"""The `export` command."""

import sys
from pathlib import Path
from typing import Annotated

from explorer.cli.paths import RunFolder, check_outputs, files_of_run, path_option
from explorer.progress import terminal_progress


def export(
    run: RunFolder,
    embeddings: Annotated[
        Path | None, path_option("FILE", "Write a .parquet, .csv or .xlsx file.")
    ] = None,
    projector: Annotated[
        Path | None, path_option("FILE.zip", "Write Embedding Projector's TSV pair.")
    ] = None,
    map: Annotated[
        Path | None, path_option("FILE", "Write the map as .html, .png, .svg or .parquet.")
    ] = None,
) -> None:
    """Write a run's embeddings or map, and print the command that trains it again."""
    from explorer.formats.exports import write_file, write_table
    from explorer.maps.exports import LAYING_OUT, map_format, map_of
    from explorer.runs import exports
    from explorer.runs.storage import open_run

    check_outputs(embeddings, projector, map, inputs=files_of_run(run))
    if map:
        map_format(map)
    opened = open_run(run)
    if embeddings:
        write_table(exports.embedding_table(opened), embeddings)
    if projector:
        write_file(exports.projector_zip(opened), projector)
    if map:
        with terminal_progress() as progress:
            map_of(opened, watch=progress.part(LAYING_OUT)).save(map)
    for path in filter(None, (embeddings, projector, map)):
        print(f"Wrote {path}", file=sys.stderr)
    print(exports.reproducing_command(opened))
