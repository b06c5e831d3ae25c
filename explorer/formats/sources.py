"""Telling the forms of input apart, by their contents, and bringing each to a table."""

import codecs
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import chardet
import pandas as pd
from scipy import sparse

from explorer.errors import InputError
from explorer.formats import adjacency, columnar, documents, matrix
from explorer.formats.delimited import LINES, read_delimited
from explorer.formats.detect.names import FRIEND, TAG, role_of
from explorer.formats.detect.shapes import with_columns_stacked, with_rows_numbered
from explorer.formats.files import File, unpack
from explorer.formats.joins import joined
from explorer.formats.messages import refuse_markup
from explorer.formats.options import ChoiceNeeded, DataOptions
from explorer.formats.table import Table
from explorer.formats.writers import LONE_NODE
from explorer.graph import limits
from explorer.graph.ids import find

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_UTF8_LETTER = rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|[\xe2-\xe8][\x80-\xbf]{2}"
_SIGNS = {
    "npz": rb"(?s)PK\x03\x04.{26}\w+\.npy",
    "mtx": rb"%%MatrixMarket",
    "feather": rb"ARROW1\0",
    "xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x00-\x1f]",
    "graphml": rb"(?s)(\xef\xbb\xbf)?(\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<graphml",
}
_JSON = rb'(?:\s*+(?://|#)[^\r\n]*+)*+(?=\s*(\{\s*["}]|\[\s*([\[{\]]|"|\d+\s*[,\]])))'
_HEADING = rf"{FRIEND}|{TAG[4:]}|^(column 1|from|to|user|member|node)"


def name_of(source: Any) -> str:
    if isinstance(source, File | Path | Table):
        return source.name
    return source if isinstance(source, str) and "\n" not in source else "the data"


def read_table(source: Any, options: DataOptions) -> Table:
    """The interactions in `source`, one to a row."""
    if isinstance(source, Table):
        return source
    with limits.bounded(name_of(source)):
        table = open_table(source, options)
        if LONE_NODE in table.rows and table.format in ("table", "xlsx", "parquet"):
            return replace(table, exact=True)  # a graph that was downloaded
        table = with_columns_stacked(with_rows_numbered(table, options), options)
        return matrix.from_matrix(table, options) if matrix.is_matrix(table, options) else table


def open_with_nodes(
    source: Any, options: DataOptions, ids: pd.Index, wanted: str = "user"
) -> Table:
    """For a file that joins a graph, whose ids settle whether the first row is a header."""
    try:
        table = open_table(source, options, wanted)
    except ChoiceNeeded as asked:
        if asked.option != "format":
            raise
        # Where names recur along the lines, they are friends, and not items in baskets.
        options = replace(options, format="adjacency" if asked.answers[0] == "baskets" else "table")
        table = open_table(source, options, wanted)
    if options.header != "auto" or table.format not in ("table", "xlsx"):
        return table
    first = table.columns if table.named else table.sample.head(1).stack().dropna().tolist()
    nodes = find(ids, first) >= 0
    others = [cell for cell, is_node in zip(first, nodes, strict=True) if not is_node]
    heads = sum(bool(role_of(cell) or re.search(_HEADING, cell)) for cell in others)
    if table.named and nodes.any() and heads < 1 + nodes[0]:
        return open_table(source, replace(options, header="no"), wanted)
    if not table.named and first and not nodes.any() and heads >= min(2, len(first)):
        return open_table(source, replace(options, header="yes"), wanted)
    if heads and table.named:
        return replace(table, notes=tuple(n for n in table.notes if "--header" not in n))
    return table


def open_table(source: Any, options: DataOptions, wanted: str = "user") -> Table:
    """The source's own rows and columns. Of several sheets, the one with a `wanted` column."""
    if isinstance(source, Table):
        return source
    if sparse.issparse(source):
        return replace(matrix.from_sparse("the matrix", source), exact=True)
    if "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph):
        from explorer.formats.networks import from_network

        return from_network("the networkx graph", source)
    if isinstance(source, dict):
        table = documents.from_content("the dict", source, wanted)
    elif isinstance(source, pd.DataFrame):
        table = documents.from_frame("the DataFrame", source)
    elif hasattr(source, "__arrow_c_stream__"):
        table = columnar.from_stream(source)
    elif isinstance(whole := _as_file(source), Path) and os.path.isdir(whole):  # noqa: PTH112
        table = columnar.read_parquet_folder(whole)
    else:
        files, items = unpack(whole, options.sheet)
        table = joined(whole.name, *(_read_file(file, options, wanted) for file in files))
        table = replace(table, items=items)
    if options.format in ("adjacency", "baskets") and table.has_own_columns:
        return adjacency.from_cells(table, are_baskets=options.format == "baskets")
    return table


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


def _read_file(file: File, options: DataOptions, wanted: str) -> Table:
    signed = (form for form, sign in _SIGNS.items() if re.match(sign, file.contents))
    form = options.format if options.format in _SIGNS else next(signed, None)
    if form == "xlsx":
        return documents.read_workbook(file, options, wanted)
    if form == "graphml":
        from explorer.formats.networks import read_graphml

        return read_graphml(file)
    if form is not None:
        return (matrix.read_sparse if form in ("mtx", "npz") else columnar.read_columns)(file, form)
    text, encoding, notes = _as_utf8(file, options.encoding)
    if fence := re.match(rb"\s*```\w*(?=[\r\n])", text):  # as copied from a chat or a README
        text = text[fence.end() :].rstrip().removesuffix(b"```")
    if not re.search(rb"\S", text) and options.separator != LINES:
        raise InputError(f"{file.name} is empty.")
    refuse_markup(file.name, text)
    if (comments := re.match(_JSON, text)) or options.format == "json":
        table = documents.read_json(file.name, text[comments.end() if comments else 0 :], wanted)
    else:
        table = read_delimited(file.name, text, options)
    return replace(table, encoding=encoding, notes=(*notes, *table.notes))


def _as_utf8(file: File, given: str | None) -> tuple[bytes, str, list[str]]:
    """The text, its encoding, and notes about that."""
    contents, notes = file.contents, []
    limits.require_memory_to_read(2 * len(contents), file.name)
    found = (
        given
        or chardet.detect(contents, max_bytes=len(contents) + 1, include_encodings=_ENCODINGS)[
            "encoding"
        ]
    )
    not_text = InputError(
        f"{file.name} is not text in {given or 'UTF-8, UTF-16 or cp1252'}, nor a workbook or "
        "Parquet. If it is text in another encoding, name that with --encoding."
    )
    try:
        encoding = (
            codecs.lookup(found or "utf-8").name.removesuffix("-sig").replace("ascii", "utf-8")
        )
        is_ready = encoding == "utf-8" and contents.isascii()
        errors = "backslashreplace" if encoding == "utf-8" and found else "strict"
        text = contents if is_ready else contents.decode(encoding, errors).encode()
    except UnicodeError as error:
        raise not_text from error
    except LookupError as error:
        raise InputError(f'Unknown encoding "{found}". Try utf-8, utf-16 or cp1252.') from error
    if b"\0" in text:
        raise not_text
    if encoding == "utf-8" and len(text) > len(contents):
        notes.append(f"Bytes of {file.name} that are not UTF-8 were kept as codes, such as \\xe9.")
    if encoding == "cp1252" and not given:  # almost any bytes are valid in it
        if re.search(_UTF8_LETTER, contents):
            question = f"{file.name} is partly UTF-8, and partly in another encoding. Which counts?"
            raise ChoiceNeeded(question, "encoding", ("utf-8", "cp1252"))
        notes.append(f"{file.name} was read as cp1252. If its accents look wrong, use --encoding.")
    # Files that were joined end to end have a byte-order mark each.
    return text if is_ready else text.replace(codecs.BOM_UTF8, b""), encoding, notes
