"""Tables that leave the program as CSV, xlsx or Parquet, with users' text kept as text."""

import io
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from explorer.errors import InputError
from explorer.formats.formulas import defuse

TABLE_FORMATS = ("csv", "xlsx", "parquet")
MOST_SHEET_ROWS = 1_048_575  # below the header


def table_bytes(table: pd.DataFrame, format: str = "csv") -> bytes:
    """The table's columns, without its index, as the contents of a file."""
    if format not in TABLE_FORMATS:
        raise InputError(f'Tables are written as .csv, .xlsx or .parquet, not as ".{format}".')
    if format == "csv":
        return _csv(table)
    return _workbook(table) if format == "xlsx" else table.to_parquet(index=False)


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write in the format that the file's suffix names."""
    write_file(table_bytes(table, Path(path).suffix.lower().lstrip(".") or "csv"), path)


def write_file(contents: bytes, path: str | Path) -> None:
    """Write a whole file or nothing: an earlier file survives a crash or a full disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if Path(path).exists() and not Path(path).is_file():  # such as /dev/stdout
            Path(path).write_bytes(contents)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def reaching(path: Path) -> Iterator[None]:
    """Even `exists` raises, where permission is lacking or a name is too long."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot reach {path}: {error.strerror}.") from error


def _csv(table: pd.DataFrame) -> bytes:
    safe = table.set_axis(defuse(table.columns.astype("str").to_series()), axis="columns")
    for position, (_, column) in enumerate(table.items()):
        if not pd.api.types.is_numeric_dtype(column):
            safe.isetitem(position, defuse(column.astype("str")))
    text = safe.to_csv(index=False, lineterminator="\n")
    # Excel takes a file for UTF-8 only if it opens with a byte-order mark.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _workbook(table: pd.DataFrame) -> bytes:
    import xlsxwriter

    if len(table) > MOST_SHEET_ROWS:
        raise InputError(
            f"A sheet holds {MOST_SHEET_ROWS:,} rows, and this table has {len(table):,}. "
            "Write CSV or Parquet instead."
        )
    contents = io.BytesIO()
    with xlsxwriter.Workbook(contents, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        for position, (name, column) in enumerate(table.reset_index(drop=True).items()):
            sheet.write_string(0, position, str(name))
            # Not `write`, which takes text such as "=1+1" or "{=A1}" for a formula.
            numeric = pd.api.types.is_numeric_dtype(column)
            write = sheet.write_number if numeric else sheet.write_string
            for row, value in column.dropna().astype(float if numeric else "str").items():
                write(row + 1, position, value)
    return contents.getvalue()
