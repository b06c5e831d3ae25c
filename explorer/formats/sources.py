"""Opening a source of any form as a table. The form is told from the contents."""

import codecs
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import chardet
import pandas as pd
import pyarrow as pa
from scipy import sparse

from explorer.errors import InputError
from explorer.formats import columnar, documents, matrix, networks
from explorer.formats.delimited import read_delimited
from explorer.formats.files import File, unpack
from explorer.formats.grids import from_grid
from explorer.formats.messages import refuse_markup
from explorer.formats.names import named
from explorer.formats.options import ChoiceNeeded, reworded
from explorer.formats.reading import Reading
from explorer.formats.shapes import as_pairs
from explorer.formats.table import Table
from explorer.formats.values import as_text
from explorer.formats.workbooks import read_workbook
from explorer.formats.writers import LONE_NODE
from explorer.graph import limits

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_UTF8_LETTER = rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|[\xe2-\xe8][\x80-\xbf]{2}"
_SIGNS = {  # how each format begins
    "npz": rb"(?s)PK\x03\x04.{26}\w+\.npy",
    "mtx": rb"%%MatrixMarket",
    "feather": rb"ARROW1\0",
    "parquet": rb"PAR1[\x00-\x1f]",
    "xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "graphml": rb"(?s)(\xef\xbb\xbf)?(\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<graphml",
}
_READERS: dict[str, tuple[str, Callable[[File], Table]]] = {
    "npz": ("a matrix", matrix.read_npz),
    "mtx": ("a matrix", matrix.read_matrix_market),
    "feather": ("a Feather file", columnar.read_feather),
    "parquet": ("a Parquet file", columnar.read_parquet),
    "graphml": ("GraphML", networks.read_graphml),
}
_DAMAGE = (ValueError, LookupError, OverflowError, RuntimeError, OSError, BadZipFile, zlib.error)
_JSON = rb'(?:\s*+(?://|#)[^\r\n]*+)*+(?=\s*(\{\s*["}]|\[\s*([\[{\]]|"|\d+\s*[,\]])))'


@contextmanager
def opened(source: Any, reading: Reading) -> Iterator[Reading]:
    """Give the reading its table. Any refusal is recorded there, and worded for the caller."""
    is_named = isinstance(source, str) and "\n" not in source
    reading.name = source.name if isinstance(source, File | Path | Table) else "the data"
    reading.name = source if is_named else reading.name
    try:
        with limits.bounded(reading.name):
            _begin(reading, source if isinstance(source, Table) else read_table(source, reading))
            yield reading
    except InputError as error:
        reading.error = copy(error)  # without its traceback, which holds the whole table
        if reading.kind == "data":
            raise
        if isinstance(error, ChoiceNeeded):
            raise error.about(reading.kind) from None
        raise InputError(reworded(str(error), reading.kind)) from None
    finally:
        reading.release()


def _begin(reading: Reading, table: Table) -> None:
    reading.name, reading.table = table.name, table
    reading.preview = table.head(table.columns).head(50)
    reading.notes += table.notes
    layout = {"format": table.format, "encoding": table.encoding, "separator": table.separator}
    if table.format in ("table", "xlsx"):
        layout["header"] = "yes" if table.named else "no"
    reading.worked_out |= {option: choice for option, choice in layout.items() if choice}
    if table.rows.empty and reading.kind != "filter":
        raise InputError(f"{table.name} has no rows of data.")


def read_table(source: Any, reading: Reading) -> Table:
    """The source's rows, with one pair of ids in each where the kind of file has pairs."""
    if sparse.issparse(source):
        return as_pairs(replace(matrix.from_sparse("the matrix", source), exact=True), reading)
    if "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph):
        if not len(reading.known):
            return networks.from_network("the networkx graph", source)
        source = pd.DataFrame([edge[:2] for edge in source.edges], columns=["source", "target"])
    if isinstance(source, dict):
        table = documents.from_content("the dict", source, reading)
    elif isinstance(source, pd.DataFrame):
        table = documents.from_frame("the DataFrame", source)
    elif hasattr(source, "__arrow_c_stream__"):
        with _explaining("the DataFrame", "a table"):
            table = columnar.from_arrow("the DataFrame", pa.table(source), "table")
    elif isinstance(whole := _as_file(source), Path) and os.path.isdir(whole):  # noqa: PTH112
        with _explaining(str(whole), "a folder of Parquet files"):
            table = columnar.read_parquet_folder(whole)
    else:
        files, items = unpack(whole, reading.options.sheet)
        table, *lines = (_read_file(file, reading) for file in files)
        table = replace(_joined(whole.name, table, lines) if lines else table, items=items)
    if table.exact or LONE_NODE in table.rows:  # a graph that was downloaded
        return replace(table, exact=True)
    if reading.options.format in ("adjacency", "baskets") and table.has_own_columns:
        grid = table.text(table.columns).fillna("").to_numpy().tolist()
        table = from_grid(table.name, grid or [[]], table.format, reading)
    return as_pairs(table, reading)


def _as_file(source: Any) -> File | Path:
    if isinstance(source, File):
        return source
    if isinstance(source, bytes):
        return File("the data", source)
    if isinstance(source, str) and "\n" in source:
        return File("the pasted text", source.encode("utf-8-sig", errors="replace"))
    if isinstance(source, str | Path):
        return Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises on a name like ~a.csv)
    raise InputError(
        f"A {type(source).__name__} cannot be read. Give a path, text, bytes, a DataFrame, "
        "a scipy sparse matrix or a networkx graph."
    )


def _read_file(file: File, reading: Reading) -> Table:
    signed = (form for form, sign in _SIGNS.items() if re.match(sign, file.contents))
    form = reading.options.format if reading.options.format in _SIGNS else next(signed, "")
    if form == "xlsx":
        return read_workbook(file, reading)
    if form:
        with _explaining(file.name, _READERS[form][0]):
            return _READERS[form][1](file)
    text, encoding, notes = _as_utf8(file, reading.options.encoding)
    if fence := re.match(rb"\s*```\w*(?=[\r\n])", text):  # as copied from a chat or a README
        text = text[fence.end() :].rstrip().removesuffix(b"```")
    if not re.search(rb"\S", text):
        if reading.kind == "filter":
            return Table(file.name, pd.DataFrame())
        raise InputError(f"{file.name} is empty.")
    refuse_markup(file.name, text)
    if (comments := re.match(_JSON, text)) or reading.options.format == "json":
        table = documents.read_json(file.name, text[comments.end() if comments else 0 :], reading)
    else:
        table = read_delimited(file.name, text, reading)
    return replace(table, encoding=encoding).noting(*notes)


def _as_utf8(file: File, given: str | None) -> tuple[bytes, str, list[str]]:
    """The text, its encoding, and notes about that."""
    contents, notes = file.contents, []
    limits.check(file.name, memory=2 * len(contents))
    is_ascii = contents.isascii()  # If so, its start says as much as all of it would.
    settings = {
        "max_bytes": 4096 if is_ascii else len(contents) + 1,
        "include_encodings": _ENCODINGS,
    }
    found = given or chardet.detect(contents, **settings)["encoding"]  # type: ignore[arg-type]
    try:
        encoding = codecs.lookup(found or "utf-8").name.replace("ascii", "utf-8")
        encoding = encoding.removesuffix("-sig")
        is_ready = encoding == "utf-8" and is_ascii
        errors = "backslashreplace" if encoding == "utf-8" and found else "strict"
        text = contents if is_ready else contents.decode(encoding, errors).encode()
    except UnicodeError:
        text = None
    except LookupError as error:
        raise InputError(f'Unknown encoding "{found}". Try utf-8, utf-16 or cp1252.') from error
    if text is None or b"\0" in text:
        raise InputError(
            f"{file.name} is not text in {given or 'UTF-8, UTF-16 or cp1252'}, or has NUL bytes. "
            "If it is text in another encoding, name that with --encoding."
        )
    if encoding == "utf-8" and len(text) > len(contents):
        notes.append(f"Bytes of {file.name} that are not UTF-8 were kept as codes, such as \\xe9.")
    if encoding == "cp1252" and not given:  # almost any bytes are valid in it
        if re.search(_UTF8_LETTER, contents):
            question = f"{file.name} is partly UTF-8, and partly in another encoding. Which counts?"
            raise ChoiceNeeded(question, "encoding", ("utf-8", "cp1252"))
        notes.append(f"{file.name} was read as cp1252. If its accents look wrong, use --encoding.")
    # Files that were joined end to end have a byte-order mark each.
    return text if is_ready else text.replace(codecs.BOM_UTF8, b""), encoding, notes


def _joined(name: str, orders: Table, parts: list[Table]) -> Table:
    """Each order line with the fields of its order. A line whose order is missing has no user."""
    key = next(each for each in named(orders.columns, "order") if each in parts[0].columns)
    lines, faulty, above = [], [], 0
    for part in parts:  # row numbers run on from one part to the next
        lines.append(part.rows.set_axis(part.rows.index + above))
        faulty += [number + above for number in part.faulty]
        above += part.rows.index.max()
    rows = pd.concat(lines)
    limits.check(name, rows=len(rows), memory=30 * len(rows) * len(orders.columns))
    fields = orders.rows.set_axis(as_text(orders.rows[key]))
    fields = fields[[name for name in orders.columns if name not in rows]]
    fields = fields[fields.index.notna() & ~fields.index.duplicated()]
    rows = rows.assign(**{key: as_text(rows[key])}).join(fields, on=key)
    step = f'{" and ".join(part.name for part in parts)} took users from {orders.name}, by "{key}".'
    return replace(parts[0], name=name, rows=rows, faulty=faulty, steps=(step,))


@contextmanager
def _explaining(name: str, form: str) -> Iterator[None]:
    try:
        yield
    except (InputError, RecursionError):
        raise
    except (*_DAMAGE, pa.ArrowTypeError) as error:
        raise InputError(f"{name} is not {form} that can be read: {error}") from error
