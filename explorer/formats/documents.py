"""DataFrames, workbooks and JSON."""

import io
import json
import re
import zipfile
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from explorer.errors import InputError
from explorer.formats.detect import header
from explorer.formats.detect.names import role_of
from explorer.formats.detect.values import cell_text
from explorer.formats.files import File, unzipped_size
from explorer.formats.messages import not_data
from explorer.formats.options import ChoiceNeeded, DataOptions
from explorer.formats.table import (
    SAMPLE_ROWS,
    TELLING_COLUMNS,
    Table,
    distinct_names,
    with_lone_nodes,
)
from explorer.graph import limits

_COMPLAINT = {"error", "errors", "error_message", "errormessage", "message", "msg", "detail"}
_COMPLAINT |= {"status", "statuscode", "status_code", "success", "reason"}


def from_frame(name: str, frame: pd.DataFrame, format: str = "table") -> Table:
    """A DataFrame's index counts as columns where it holds more than row numbers."""
    limits.check_rows(len(frame), name)
    limits.check_columns(frame.shape[1], name)
    has_pairs = {"user", "item"} <= {role_of(str(column)) for column in frame.columns}
    if any(frame.index.names) or not (has_pairs or pd.api.types.is_integer_dtype(frame.index)):
        labels = [level or "" for level in frame.index.names]
        frame = frame.reset_index(names=labels, allow_duplicates=True)
    if isinstance(frame.columns, pd.MultiIndex):  # as `pivot` leaves them
        frame = frame.set_axis([c[-1] if c[-1] != "" else c[0] for c in frame], axis="columns")
    named = list(frame.columns) != list(range(frame.shape[1]))
    names = distinct_names(map(cell_text, frame.columns) if named else [""] * frame.shape[1])
    rows = frame.set_axis(names, axis="columns").set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Table(name, _exploded(rows), format, named)


def read_workbook(file: File, options: DataOptions, wanted: str) -> Table:
    """Of several sheets, take the one whose header names `wanted`: "user" or "title"."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_workbook_size(file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.contents))
        merges = b"opendocument" not in file.contents[:100]  # that format's are not reported
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=merges)
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{file.name} is not a workbook that can be read: {error}.") from error

    def grid(name: str, rows: int | None = None) -> header.Grid:
        cells = sheets[name].to_python(skip_empty_area=False, nrows=rows)
        return [[cell_text(cell).strip() for cell in row] for row in cells]

    fewest = 1 if wanted == "title" and len(sheets) == 1 else 2  # a list of items may have one
    heads = {name: grid(name, SAMPLE_ROWS) for name in sheets if sheets[name].width >= fewest}
    if not heads:
        raise InputError(f"No sheet of {file.name} has two columns.")
    starts = {name: header.find_start(head, options) for name, head in heads.items()}
    fitting = [name for name in heads if wanted in map(role_of, heads[name][starts[name].row])]
    if options.sheet is not None and len(sheets) > 1:
        fitting = [name for name in heads if name.lower() == options.sheet.lower()]
    elif len(heads) == 1:
        fitting = list(heads)
    if len(fitting) != 1:
        raise ChoiceNeeded(f"Which sheet of {file.name} holds the data?", "sheet", tuple(heads))
    [name] = fitting
    whole = grid(name)
    # One merged cell may hold a user beside all of their items.
    for (top, left), (bottom, _) in sheets[name].merged_cell_ranges if merges else ():
        if top >= starts[name].data_row and left < len(whole[0]):
            for row in whole[top + 1 : bottom + 1]:
                row[left] = whole[top][left]
    cells = pd.DataFrame(whole, dtype="str")
    cells.index += 1
    table = header.from_start(Table(file.name, cells, "xlsx"), starts[name])
    notes = (f'The sheet "{name}" of {file.name} was read.',) if len(heads) > 1 else ()
    return replace(table, notes=(*notes, *table.notes))


def _check_workbook_size(file: File) -> None:
    """A sheet is held as a full rectangle, so one stray cell in a far corner can cost gigabytes."""
    if not file.contents.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(file.contents))
    size, cells = unzipped_size(file), 0
    for part in archive.infolist():
        with archive.open(part) as stream:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', stream.read(4096))
        if corner:
            width = sum(26**place * (letter - 64) for place, letter in enumerate(corner[1][::-1]))
            cells += width * int(corner[2])
    advice = "Clear any stray cells far from the table, or save the sheet as CSV."
    limits.require_memory(2 * size + 150 * cells, f"Reading {file.name}", advice)


def read_json(name: str, text: bytes, wanted: str) -> Table:
    """Records, lines of records, pandas' layouts, or a mapping from each user to their items."""
    values = text.count(b",") + 1
    # A value with a key belongs to a record, and one without is a row or a part of one.
    is_table = re.match(rb"\s*\[\s*\[", text)
    entries = text.count(b"[") if is_table else max(text.count(b"{"), values - text.count(b":"))
    limits.check_rows(entries - 1, name)
    limits.require_memory_to_read(4 * len(text) + 150 * values, name)
    documents = _documents(name, text.decode())
    if len(documents) > 1 and all(each == [] or _holds(each, dict) for each in documents):
        documents = [[record for each in documents for record in each]]  # files joined end to end
    return from_content(name, documents[0] if len(documents) == 1 else documents, wanted)


def from_content(name: str, content: Any, wanted: str) -> Table:
    if isinstance(content, dict):
        content = {str(key): value for key, value in content.items()}
        lists = [value for value in content.values() if _holds(value, dict)]
        if _is_complaint(content):
            raise not_data(name, json.dumps(content, default=str))
        if {"columns", "data"} <= content.keys():
            content = [content["columns"], *content["data"]]
        elif len(lists) == 1:
            content = lists[0]
        elif _holds(rows := list(content.values()), dict) and "user" in map(role_of, rows[0]):
            content = rows
        elif len(set(map(role_of, content)) - {None}) < 2:
            if wanted == "title" and _holds(rows, dict):  # each item's facts, under its id
                facts = pd.DataFrame.from_dict(content, orient="index").rename_axis("item")
                return from_frame(name, facts, "json")
            return _from_histories(name, content)
        elif all(isinstance(value, list | dict) for value in content.values()):
            columns = {key: pd.Series(value, dtype=object) for key, value in content.items()}
            return from_frame(name, pd.DataFrame(columns).reset_index(drop=True), "json")
        else:
            content = [content]
    if _holds(content, dict):
        limits.check_columns(len(set().union(*content)), name)
        nested = any(isinstance(value, dict) for value in content[0].values())
        frame = pd.json_normalize(content) if nested else pd.DataFrame(content)
        return from_frame(name, frame, "json")
    if _holds(content, str) and wanted == "title":
        return from_frame(name, pd.DataFrame({"item": content}), "json")
    if _holds(content, list):
        limits.check_columns(width := max(map(len, content)), name)
        cells = (
            pd.DataFrame(row + [""] * (width - len(row)) for row in content)
            .fillna("")
            .astype("str")
        )
        cells.index += 1
        start = header.find_start(cells.head(SAMPLE_ROWS).values.tolist(), DataOptions())
        return header.from_start(Table(name, cells, "json"), start)
    raise InputError(f'{name} holds no records such as {{"user": "Ana", "item": "Dal"}}.')


def _is_complaint(content: dict[str, Any]) -> bool:
    """What a server sends in place of the data."""
    keys = {key.lower() for key in content}
    lists = [key for key, value in content.items() if value and isinstance(value, list)]
    is_data = "user" in map(role_of, keys) or {key.lower() for key in lists} - _COMPLAINT
    return bool(keys & _COMPLAINT) and not is_data


def _documents(name: str, text: str) -> list[Any]:
    # Numbers stay text, so that an id such as 1e5, or one of 19 digits, is kept as written.
    decoder = json.JSONDecoder(
        parse_int=str,
        parse_float=str,
        parse_constant=lambda _: None,
        object_pairs_hook=partial(_without_loss, name),
    )
    documents, position, filled = [], 0, re.compile(r"[^\s,]")
    try:
        while start := filled.search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from error
    return documents


def _without_loss(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of a key that is written twice, JSON keeps the last value alone."""
    found = dict(pairs)
    if len(found) < len(pairs) and (lost := [key for key, value in pairs if found[key] != value]):
        raise InputError(f'An object in {name} has the key "{lost[0]}" twice. Join or rename them.')
    return found


def _holds(value: object, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _from_histories(name: str, histories: dict[str, Any]) -> Table:
    """Each user has a list of items, of records, or a mapping from items to ratings."""
    records, places, form = [], [], "adjacency"
    for place, (user, history) in enumerate(histories.items(), 1):
        entries = list(history.items()) if isinstance(history, dict) else history
        for entry in entries if pd.api.types.is_list_like(entries) else [entries]:
            if isinstance(entry, dict):
                form = "json"
            elif isinstance(entry, list | tuple):
                entry, form = dict(zip(("item", "rating"), entry, strict=False)), "matrix"
            records.append({"user": user} | (entry if isinstance(entry, dict) else {"item": entry}))
            places.append(place)
    edges = pd.DataFrame(
        records, places, columns=None if records else ["user", "item"], dtype=object
    )
    lone = pd.DataFrame({"user": pd.Index(histories).difference(edges["user"])})
    return Table(name, with_lone_nodes(edges, lone), form)


def _exploded(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each item its own row, where a record lists all of a user's items."""
    for name in rows.columns[rows.dtypes == "object"][:TELLING_COLUMNS]:
        if rows[name].head(50).map(pd.api.types.is_list_like).any():
            if role_of(name.lower().removesuffix("s")) == "item" or _is_history(rows, name):
                rows = _one_item_a_row(rows, name)
            else:  # such as genres
                rows = rows.assign(**{name: rows[name].map(_joined)})
    return rows


def _is_history(rows: pd.DataFrame, name: str) -> bool:
    """Whatever its name, the only column beside a user's id lists their items."""
    others = [role_of(other) for other in rows if other != name]
    return [role for role in others if role != "time"] == ["user"]


def _one_item_a_row(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    rows = rows.explode(name)
    if not _holds(rows[name].dropna().tolist(), dict):
        return rows.rename(columns={name: name.lower().removesuffix("s")})
    # An order's lines are records of their own, such as {"sku": "x", "qty": 1}.
    lines = pd.DataFrame(
        [line if isinstance(line, dict) else {} for line in rows[name]], rows.index, dtype=object
    )
    if "item" not in map(role_of, lines):
        lines = lines.rename(columns={"id": "item"})
    rows = pd.concat([rows.drop(columns=name), lines], axis="columns")
    return rows.set_axis(distinct_names(rows.columns), axis="columns")


def _joined(cell: Any) -> object:
    return "|".join(map(str, cell)) if pd.api.types.is_list_like(cell) else cell
