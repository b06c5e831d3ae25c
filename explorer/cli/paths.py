"""Paths as users type them, and the checks that come before any work or any writing."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.errors import InputError


def typed_path(text: str) -> Path:
    """Expand ~ ourselves, because a shell does not in --out=~/run, and on Windows never does."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises on a name like ~a.csv)


def path_option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning, parser=typed_path)


RunFolder = Annotated[
    Path, typer.Argument(metavar="RUN", help="A saved run's folder.", parser=typed_path)
]


def check_outputs(*outputs: Path | None, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse to write where it cannot be done, over an input, or twice to one file."""
    files = [typed_path(str(name)) for name in inputs if name]
    taken = set()
    for output in filter(None, outputs):
        nearest = _nearest_existing(output)
        if nearest == output and not (output.is_file() or output.is_dir()):
            continue  # such as /dev/stdout
        if nearest != output and not nearest.is_dir():
            raise InputError(f"Cannot write {output}: {nearest} is not a folder.")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"Cannot write {output}: {nearest} is read-only.")
        if output.is_file() and any(file.is_file() and output.samefile(file) for file in files):
            raise InputError(f"{output} is the data itself. Write to another file.")
        if output.resolve() in taken:
            raise InputError(f"Two results cannot both be written to {output}.")
        taken.add(output.resolve())


def files_of_run(folder: Path) -> list[Path]:
    """A saved run's own files, and those that it was trained on."""
    from explorer.runs.storage import MANIFEST, read_manifest

    manifest = read_manifest(folder)
    words = manifest.record.source or []
    naming_files = ("", "--items", "--user-links", "--item-links", "--test")
    sources = [word for before, word in pairwise(["", *words]) if before in naming_files]
    return [*(folder / name for name in (MANIFEST, *manifest.files)), *map(Path, sources)]


def _nearest_existing(path: Path) -> Path:
    for place in (path, *path.parents):
        with suppress(FileNotFoundError, NotADirectoryError):
            place.stat()
            return place
    raise InputError(f"Cannot write {path}: its drive or folder does not exist.")
