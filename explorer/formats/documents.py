"""DataFrames, dicts and JSON."""

import json
import re
from functools import partial
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from explorer.errors import InputError
from explorer.formats.grids import from_grid
from explorer.formats.messages import not_data
from explorer.formats.names import named, role_of
from explorer.formats.reading import Reading
from explorer.formats.table import SAMPLE_COLUMNS, Table, distinct_names
from explorer.formats.values import cell_text
from explorer.graph import limits

_COMPLAINT = re.compile(r"(?i)errors?|(error_?)?message|msg|detail|status_?(code)?|success|reason")


def from_frame(name: str, frame: pd.DataFrame, format: str = "table") -> Table:
    """A DataFrame's index counts as columns where it holds more than row numbers."""
    limits.check(name, rows=len(frame), columns=frame.shape[1])
    has_pairs = all(named(map(str, frame.columns), role) for role in ("user", "item"))
    if any(frame.index.names) or not (has_pairs or pd.api.types.is_integer_dtype(frame.index)):
        labels = [level or "" for level in frame.index.names]
        frame = frame.reset_index(names=labels, allow_duplicates=True)
    if isinstance(frame.columns, pd.MultiIndex):  # as `pivot` leaves them
        frame = frame.set_axis([c[-1] if c[-1] != "" else c[0] for c in frame], axis="columns")
    has_names = list(frame.columns) != list(range(frame.shape[1]))
    names = distinct_names(map(cell_text, frame.columns) if has_names else [""] * frame.shape[1])
    rows = frame.set_axis(names, axis="columns").set_axis(pd.RangeIndex(1, len(frame) + 1))
    for column in rows.columns[rows.dtypes == "object"][:SAMPLE_COLUMNS]:
        if not rows[column].head(50).map(is_list_like).any():
            continue
        others = [role for other in rows if other != column and (role := role_of(other)) != "time"]
        if role_of(column.lower().removesuffix("s")) == "item" or others == ["user"]:
            rows = _one_item_a_row(rows, column)
        else:  # such as genres
            rows[column] = rows[column].map(_joined)
    return Table(name, rows, format, has_names)


def _one_item_a_row(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """A cell lists ids, pairs of an id and a rating, or records such as {"sku": "x", "qty": 1}."""
    rows = rows.explode(name)
    if not is_list_like(next(iter(rows[name].dropna()), None)):
        return rows.rename(columns={name: name.lower().removesuffix("s")})
    lines = pd.DataFrame(map(_as_record, rows[name]), rows.index, dtype=object)
    if not named(lines, "item"):
        lines = lines.rename(columns={"id": "item"})
    rows = pd.concat([rows.drop(columns=name), lines], axis="columns")
    return rows.set_axis(distinct_names(rows.columns), axis="columns")


def _as_record(entry: Any) -> dict[str, Any]:
    if isinstance(entry, dict):
        return entry
    return dict(zip(("item", "rating"), entry if is_list_like(entry) else (), strict=False))


def _joined(cell: Any) -> object:
    return "|".join(map(str, cell)) if is_list_like(cell) else cell


def read_json(name: str, text: bytes, reading: Reading) -> Table:
    """One document, or one on each line."""
    values = text.count(b",") + 1
    # A value with a key belongs to a record, and one without is a row or a part of one.
    is_table = re.match(rb"\s*\[\s*\[", text)
    entries = text.count(b"[") if is_table else max(text.count(b"{"), values - text.count(b":"))
    limits.check(name, rows=entries - 1, memory=4 * len(text) + 150 * values)
    # Numbers stay text, so that an id such as 1e5, or one of 19 digits, is kept as written.
    decoder = json.JSONDecoder(
        parse_int=str,
        parse_float=str,
        parse_constant=lambda _: None,
        object_pairs_hook=partial(_without_loss, name),
    )
    written, documents, position, filled = text.decode(), [], 0, re.compile(r"[^\s,]")
    try:
        while start := filled.search(written, position):
            document, position = decoder.raw_decode(written, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from error
    if all(each == [] or _holds(each, dict) for each in documents):  # files joined end to end
        documents = [[record for each in documents for record in each]]
    return from_content(name, documents[0] if len(documents) == 1 else documents, reading)


def _without_loss(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of a key that is written twice, JSON keeps the last value alone."""
    found = dict(pairs)
    if len(found) < len(pairs) and (lost := [key for key, value in pairs if found[key] != value]):
        raise InputError(f'An object in {name} has the key "{lost[0]}" twice. Join or rename them.')
    return found


def from_content(name: str, content: Any, reading: Reading) -> Table:
    """Records, rows, pandas' layouts, or a mapping from each user to their items."""
    if isinstance(content, dict):
        return _from_mapping(name, {str(key): value for key, value in content.items()}, reading)
    if _holds(content, dict):
        limits.check(name, columns=len(set().union(*content)))
        is_nested = any(isinstance(value, dict) for value in content[0].values())
        return from_frame(name, (pd.json_normalize if is_nested else pd.DataFrame)(content), "json")
    if _holds(content, str) and reading.kind == "filter":
        return from_frame(name, pd.DataFrame({"item": content}), "json")
    if _holds(content, list):
        grid = [["" if c is None else cell_text(c).strip() for c in row] for row in content]
        return from_grid(name, grid, "json", reading)
    raise InputError(f'{name} holds no records such as {{"user": "Ana", "item": "Dal"}}.')


def _from_mapping(name: str, content: dict[str, Any], reading: Reading) -> Table:
    values, roles = list(content.values()), set(map(role_of, list(content)[:SAMPLE_COLUMNS]))
    listing = [key for key, value in content.items() if value and isinstance(value, list)]
    is_data = "user" in roles or not all(map(_COMPLAINT.fullmatch, listing))
    if not is_data and any(map(_COMPLAINT.fullmatch, content)):  # sent in place of the data
        raise not_data(name, json.dumps(content, default=str))
    if {"columns", "data"} <= content.keys():
        return from_content(name, [content["columns"], *content["data"]], reading)
    if len(lists := [value for value in values if _holds(value, dict)]) == 1:
        return from_content(name, lists[0], reading)
    if _holds(values, dict) and named(map(str, values[0]), "user"):
        return from_content(name, values, reading)
    if len(roles - {None}) > 1 and all(map(is_list_like, values)):
        columns = {key: pd.Series(value, dtype=object) for key, value in content.items()}
        return from_frame(name, pd.DataFrame(columns).reset_index(drop=True), "json")
    if len(roles - {None}) > 1:
        return from_content(name, [content], reading)
    if reading.kind == "items" and _holds(values, dict):  # each item's facts, under its id
        return from_frame(name, pd.DataFrame(values, pd.Index(content, name="item")), "json")
    histories = [list(each.items()) if isinstance(each, dict) else each for each in values]
    rows = pd.DataFrame({"user": list(content), "item": histories}, range(1, len(content) + 1))
    rows = _one_item_a_row(rows, "item")
    format = "json" if lists else "matrix" if "rating" in rows else "adjacency"
    return Table(name, rows, format)


def _holds(value: object, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)
