"""A table written as a folder of Parquet files, which appears whole or not at all."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from explorer.errors import InputError
from explorer.formats.drafts import draft_in
from explorer.formats.exports import reaching, table_bytes, write_file

COMPLETE = "_SUCCESS"  # as Spark and Hadoop mark a finished folder


def check_folder_destination(folder: Path) -> None:
    """Refuse a place that holds anything but an earlier export."""
    with reaching(folder):
        if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            return
        is_export = (folder / COMPLETE).is_file() and all(
            path.name == COMPLETE or path.match("part-*.parquet") for path in folder.iterdir()
        )
    if not is_export:
        raise InputError(f"{folder} exists and is not an earlier export. Choose a new folder.")


def write_partitions(partitions: Iterable[tuple[int, pd.DataFrame]], folder: str | Path) -> int:
    """Write numbered tables as they arrive, and return how many rows there were."""
    folder, rows = Path(folder).resolve(), 0
    check_folder_destination(folder)
    with draft_in(folder.parent) as draft, draft_in(folder.parent) as earlier:
        try:
            draft.mkdir(parents=True)
            for number, table in partitions:
                write_file(table_bytes(table, "parquet"), draft / f"part-{number:05}.parquet")
                rows += len(table)
            write_file(b"", draft / COMPLETE)
            check_folder_destination(folder)
            if folder.exists():
                folder.rename(earlier)
            draft.rename(folder)
        except OSError as error:
            raise InputError(f"Cannot write {folder}: {error.strerror}.") from error
        finally:
            if earlier.exists() and not folder.exists():
                earlier.rename(folder)
    return rows
