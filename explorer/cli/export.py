"""The `export` command."""

import sys
from pathlib import Path
from typing import Annotated

from explorer.cli.options import PageUsers
from explorer.cli.paths import RunFolder, check_outputs, files_of_run, path_option
from explorer.errors import InputError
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
        Path | None,
        path_option("FILE", "Write the page (.html), or the map as .png, .svg or .parquet."),
    ] = None,
    user: PageUsers = None,
) -> None:
    """Write a run's embeddings, page or map, and print the command that trains it again."""
    from explorer.formats.exports import write_file, write_table
    from explorer.page.run_map import LAYING_OUT, map_format, map_of
    from explorer.page.story import show
    from explorer.runs import exports
    from explorer.runs.storage import open_run

    check_outputs(embeddings, projector, map, inputs=files_of_run(run))
    is_page = map is not None and map_format(map) == "html"
    if user and not is_page:
        raise InputError("--user names someone to show on the page, so it needs --map FILE.html.")
    opened = open_run(run)
    if embeddings:
        write_table(exports.embedding_table(opened), embeddings)
    if projector:
        write_file(exports.projector_zip(opened), projector)
    if map:
        with terminal_progress() as progress:
            if is_page:
                show(opened, user, progress=progress).save(map)
            else:
                map_of(opened, watch=progress.part(LAYING_OUT)).save(map)
    for path in filter(None, (embeddings, projector, map)):
        print(f"Wrote {path}", file=sys.stderr)
    print(exports.reproducing_command(opened))
