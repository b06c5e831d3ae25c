"""Tables that leave the program as CSV, xlsx or Parquet, with users' text kept as text."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from explorer.errors import InputError
from explorer.formats.drafts import draft_in
from explorer.formats.formulas import defuse

TABLE_FORMATS = ("csv", "xlsx", "parquet")
MOST_SHEET_ROWS = 1_048_575  # below the header
COMPLETE = "_SUCCESS"  # as Spark and Hadoop mark a finished folder
_MARKED = "utf-8-sig"  # Excel takes a file for UTF-8 only if it opens with a byte-order mark


def format_of(path: str | Path) -> str:
    return Path(path).suffix.lower().lstrip(".") or "csv"


def check_table(format: str, rows: int = 0) -> None:
    """Refuse a table that could not be written, before the work of making it."""
    if format not in TABLE_FORMATS:
        raise InputError(f'Tables are written as .csv, .xlsx or .parquet, not as ".{format}".')
    if format == "xlsx" and rows > MOST_SHEET_ROWS:
        advice = "Write CSV or Parquet instead."
        raise InputError(f"A sheet holds {MOST_SHEET_ROWS:,} rows, and this has {rows:,}. {advice}")


def table_bytes(table: pd.DataFrame, format: str = "csv") -> bytes:
    """The table's columns, without its index, as the contents of a file."""
    check_table(format, len(table))
    if format == "csv":
        text = csv_text(table)
        return text.encode("utf-8" if text.isascii() else _MARKED)
    write_pieces(iter([table]), file := io.BytesIO(), format)
    return file.getvalue()


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write in the format that the file's suffix names."""
    write_file(table_bytes(table, format_of(path)), path)


def write_pieces(
    pieces: Iterator[pd.DataFrame], file: BinaryIO, format: str, is_ascii: bool = False
) -> None:
    """Write one table as its pieces come. If all of it `is_ascii`, a CSV needs no mark."""
    if format == "csv":
        for number, piece in enumerate(pieces):
            encoding = "utf-8" if number or is_ascii else _MARKED
            file.write(csv_text(piece, header=not number).encode(encoding))
    elif format == "xlsx":
        _write_workbook(pieces, file)
    else:
        from pyarrow import parquet

        tables = (pa.Table.from_pandas(piece, preserve_index=False) for piece in pieces)
        with parquet.ParquetWriter(file, (first := next(tables)).schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)


def write_file(contents: bytes, path: str | Path, private: bool = False) -> None:
    with writing(path, private) as file:
        file.write(contents)


@contextmanager
def writing(path: str | Path, private: bool = False) -> Iterator[BinaryIO]:
    """Write a whole file or nothing: an earlier file survives a crash or a full disk.

    A `private` file is for this account alone, and so is one that replaces such a file.
    """
    target = Path(path).resolve()
    try:
        if Path(path).exists() and not Path(path).is_file():  # such as /dev/stdout
            with Path(path).open("wb") as file:
                yield file
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft_in(target.parent) as draft:
            was_private = target.exists() and not target.stat().st_mode & 0o077
            draft.touch(0o600 if private or was_private else 0o666)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {cause_of(error)}") from error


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
    """Write a folder of Parquet files, whole or not at all. Return the number of rows."""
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


def cause_of(error: OSError) -> str:
    """Windows says only that access is denied when another program has the file open."""
    if os.name == "nt" and isinstance(error, PermissionError):
        return f"{error.strerror}. If it is open in another program, such as Excel, close it there."
    return f"{error.strerror or error}."


@contextmanager
def reaching(path: Path) -> Iterator[None]:
    """Explain why a path cannot be looked at. Even `exists` raises if permission is lacking."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot reach {path}: {error.strerror}.") from error


def csv_text(table: pd.DataFrame, header: bool = True) -> str:
    """Arrow joins the cells, as it is much quicker than pandas over millions of rows."""
    names = _csv_cells(table.columns.astype("str").to_series()).to_pylist()
    columns = [_csv_cells(column) for _, column in table.items()]
    if len(columns) == 1:  # a blank line would not be a row
        columns[0] = compute.replace_substring_regex(columns[0], "^$", '""')
    lines = compute.binary_join_element_wise(*columns, pa.scalar(",", pa.large_string()))
    return "\n".join([*([",".join(names)] if header else []), *lines.to_pylist(), ""])


def _csv_cells(column: pd.Series) -> pa.Array:
    """Each distinct value is formatted only once."""
    if column.dtype == object:
        column = column.astype("str")
    codes, values = pd.factorize(column)
    if pd.api.types.is_float_dtype(values):
        text = pa.array(values).cast(pa.large_string())
        text = compute.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")
    elif pd.api.types.is_numeric_dtype(values):
        text = pa.array(values.astype("str"), pa.large_string())
    else:
        safe = defuse(values.to_series().astype("str"))
        quoted = '"' + safe.str.replace('"', '""') + '"'
        text = pa.array(safe.mask(safe.str.contains('[",\r\n]'), quoted), pa.large_string())
    return text.take(pa.array(codes, mask=codes < 0)).fill_null("")


def _write_workbook(pieces: Iterator[pd.DataFrame], file: BinaryIO) -> None:
    import xlsxwriter

    # In memory, as a guest's data must not touch the disk. If the pieces fail, it is never closed.
    workbook = xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True})
    sheet, above = workbook.add_worksheet(), 1
    sheet.freeze_panes(1, 0)
    for piece in pieces:
        for position, (name, column) in enumerate(piece.reset_index(drop=True).items()):
            sheet.write_string(0, position, str(name))
            # Not `write`, which takes text such as "=1+1" or "{=A1}" for a formula.
            numeric = pd.api.types.is_numeric_dtype(column)
            write = sheet.write_number if numeric else sheet.write_string
            cells = column.dropna().astype(float if numeric else "str")
            for row, value in zip((cells.index + above).tolist(), cells.tolist(), strict=True):
                write(row, position, value)
        above += len(piece)
    workbook.close()
