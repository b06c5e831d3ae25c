"""Telling the forms of input apart, by their contents, and bringing each to a table."""

import codecs
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from explorer.errors import InputError
from explorer.formats import adjacency, columnar, documents, matrix
from explorer.formats.delimited import read_delimited
from explorer.formats.detect.shapes import with_columns_stacked, with_rows_numbered
from explorer.formats.files import File, unpack
from explorer.formats.joins import joined
from explorer.formats.options import ChoiceNeeded, DataOptions
from explorer.formats.table import Table
from explorer.formats.writers import LONE_NODE
from explorer.graph import limits

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SIGNS = {
    "npz": rb"(?s)PK\x03\x04.{26}\w+\.npy",
    "mtx": rb"%%MatrixMarket",
    "feather": rb"ARROW1\0",
    "xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x00-\x1f]",
    "graphml": rb"(?s)(\xef\xbb\xbf)?(\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<graphml",
}
_OF_CELLS = ("table", "xlsx", "json", "parquet", "feather")
_JSON = rb'\s*(\{\s*["}]|\[\s*([\[{\]]|"|\d+\s*,))'
_COMMENTS = rb"(?:\s*+(?://|#)[^\r\n]*+)*+"
_MARKUP = rb"(?i)\s*<(\?xml|!--|!doctype|(html|head|body|meta|style|div|h1|table|error)[\s>])"


def read_table(source: Any, options: DataOptions) -> Table:
    """The interactions in `source`, one to a row."""
    with limits.bounded(_name(source)):
        table = _read(source, options, "user")
        if LONE_NODE in table.rows and table.format in ("table", "xlsx", "parquet"):
            return replace(table, exact=True)  # a graph that was downloaded
        if options.format in ("adjacency", "baskets") and table.format in _OF_CELLS:
            return adjacency.from_cells(table, are_baskets=options.format == "baskets")
        table = with_rows_numbered(table, options)
        table = with_columns_stacked(table, options)
        return matrix.from_matrix(table, options) if matrix.is_matrix(table, options) else table


def read_item_table(source: Any, options: DataOptions) -> Table:
    """The options that describe the interactions' layout do not apply to the items' own file."""
    own = DataOptions(
        format="table",
        encoding=options.encoding,
        sheet=options.items_sheet,
        item_column=options.items_id_column,
        title_column=options.title_column,
        category_column=options.category_column,
    )
    try:
        with limits.bounded(_name(source)):
            return _read(source, own, "title")
    except ChoiceNeeded as asked:
        option = "items_sheet" if asked.option == "sheet" else asked.option
        raise ChoiceNeeded(asked.question, option, asked.answers) from None


def _name(source: Any) -> str:
    if isinstance(source, File | Path):
        return source.name
    return source if isinstance(source, str) and "\n" not in source else "the data"


def _read(source: Any, options: DataOptions, wanted: str) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return documents.from_frame("the DataFrame", source)
    if sparse.issparse(source):
        return replace(matrix.from_sparse("the matrix", source), exact=True)
    if "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph):
        from explorer.formats.networks import from_network

        return from_network("the networkx graph", source)
    whole = _as_file(source)
    if isinstance(whole, Path) and os.path.isdir(whole):  # noqa: PTH112 (Path's can raise)
        return columnar.read_parquet_folder(whole)
    files, items = unpack(whole, options.sheet)
    table = joined(whole.name, *(_read_file(file, options, wanted) for file in files))
    return replace(table, items=read_item_table(items, options)) if items else table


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
    if form == "parquet":
        return columnar.read_parquet(file)
    if form == "feather":
        return columnar.read_feather(file)
    if form == "mtx":
        return matrix.read_matrix_market(file)
    if form == "npz":
        return matrix.read_npz(file)
    if form == "graphml":
        from explorer.formats.networks import read_graphml

        return read_graphml(file)
    text, encoding = as_utf8(file, options.encoding)
    text = _without_fence(text)
    if not re.search(rb"\S", text):
        raise InputError(f"{file.name} is empty.")
    if re.match(_MARKUP, text):
        raise _markup(file.name, text)
    if options.format == "json" or re.match(_COMMENTS + _JSON, text):
        records = re.sub(b"^" + _COMMENTS, b"", text)
        table = documents.read_json(file.name, records, wanted)
    else:
        table = read_delimited(file.name, text, options)
    # Almost any bytes are valid cp1252, so it alone is a guess.
    guess = f"{file.name} was read as cp1252. If its accents look wrong, use --encoding."
    notes = (guess,) if encoding == "cp1252" and options.encoding is None else ()
    return replace(table, encoding=encoding, notes=(*notes, *table.notes))


def _markup(name: str, text: bytes) -> InputError:
    kind = "XML, but not GraphML" if re.match(rb"\s*<\?xml", text) else "a web page, not data"
    if re.search(rb"(?i)<table[\s>]", text):
        advice = "It holds a table: open it in a spreadsheet, and save it as CSV or xlsx."
    else:
        words = " ".join(re.sub(rb"<[^>]*>?", b" ", text[:2000]).decode(errors="ignore").split())
        advice = f'It reads "{words[:120]}". ' * bool(words) + "Download the raw file."
    return InputError(f"{name} is {kind}. {advice}")


def _without_fence(text: bytes) -> bytes:
    """Text copied from a chat or a README comes between two lines of backticks."""
    fence = re.match(rb"\s*```\w*(?=[\r\n])", text)
    return text[fence.end() :].rstrip().removesuffix(b"```") if fence else text


def as_utf8(file: File, encoding: str | None = None) -> tuple[bytes, str]:
    from charset_normalizer import from_bytes

    text = file.contents
    limits.require_memory_to_read(2 * len(text), file.name)
    not_text = InputError(
        f"{file.name} is not text in {encoding or 'UTF-8, UTF-16 or cp1252'}, nor a workbook or "
        "Parquet. If it is text in another encoding, name that with --encoding."
    )
    try:
        if encoding is None:
            # The library's own ranking is made for prose: on columns of ids it takes UTF-8 for
            # cp1252, or finds all too messy. So the first encoding that fits at all is used.
            fits = from_bytes(
                text, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False
            )
            if not fits:
                raise not_text
            best = min(fits, key=lambda fit: ENCODINGS.index(fit.encoding))
            encoding = best.encoding
            text = text if encoding == "utf_8" else str(best).encode()
        else:
            text = text.decode(encoding).encode()
    except UnicodeError as error:
        raise not_text from error
    except LookupError as error:
        raise InputError(f'Unknown encoding "{encoding}". Try utf-8, utf-16 or cp1252.') from error
    if b"\0" in text:
        raise InputError(f"{not_text} (It holds NUL bytes, which text does not.)")
    # Files that were joined end to end have a byte-order mark each.
    text = text.replace(codecs.BOM_UTF8, b"") if codecs.BOM_UTF8[0] in text else text
    return text, codecs.lookup(encoding).name
