"""A workspace as one file, to take away and to load again: a zip of plain data.

    workspace.json   the format's version, the entries and the notes
    blobs/DIGEST     JSON, safetensors and uploaded files, each named by its sha256

A file that is loaded may come from anyone. It is checked in a workspace of its own, and then adds
to the visitor's. It replaces nothing but what is damaged.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Set
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from explorer.errors import InputError
from explorer.graph.examples import EXAMPLES
from explorer.progress import SILENT, Progress
from explorer.runs.storage import open_run
from explorer.workspace.entries import ENTRY, ComparisonEntry, Entry, GraphEntry, RunEntry
from explorer.workspace.folders import add_saved_run
from explorer.workspace.store import FORMAT, Damaged, references
from explorer.workspace.workspace import MOST_ENTRIES, Workspace, new_graph_id

MANIFEST = "workspace.json"
MOST_MANIFEST_BYTES = 50_000_000
MOST_NOTES = 10_000
_FAULTS = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, LookupError, TypeError
_NO_HISTORY = {"past": (), "future": ()}


class _Manifest(BaseModel):
    model_config = ConfigDict(defer_build=True)

    entries: list[dict[str, Any]] = Field(max_length=MOST_ENTRIES)
    notes: list[tuple[str, str, str]] = Field(max_length=MOST_NOTES)
    left_out: list[str] = Field([], max_length=MOST_ENTRIES)


class Loaded(NamedTuple):
    added: list[Entry]
    left_out: list[str]  # a sentence for each thing that is damaged, or cannot be opened here


def archive_bytes(
    workspace: Workspace, progress: Progress = SILENT, folders: Iterable[Path] = ()
) -> bytes:
    """Zip the workspace and the runs in `folders`. What is damaged is named, and left out."""
    contents, saved, left_out = io.BytesIO(), Workspace(), []
    saved.most_bytes = workspace.most_bytes
    for folder in folders:
        progress.part("Reading saved runs")()
        try:
            add_saved_run(open_run(folder, "cpu"), saved, known=workspace)
        except InputError as error:
            left_out.append(str(error))
    with workspace.store.changing(), zipfile.ZipFile(contents, "w") as archive:
        written: set[str] = set()
        entries = []
        for part in (workspace, saved):
            for digest in references("".join(part.store.entries.values())) - written:
                progress.part("Packing")(contents.tell() / max(1, workspace.size + saved.size))
                with suppress(Damaged):
                    archive.writestr(f"blobs/{digest}", part.store.blob(digest))
                    written.add(digest)
            for entry in part.entries.values():
                if whole := _intact_part(entry, written):
                    entries.append(whole.model_dump())
                else:
                    left_out.append(f"{entry.title} was damaged before this file was made.")
        manifest = {
            "format": FORMAT,
            "entries": entries,
            "notes": [(*key, text) for key, text in workspace.store.notes.items() if key[0]],
            "left_out": left_out,
        }
        archive.writestr(MANIFEST, json.dumps(manifest), zipfile.ZIP_DEFLATED)
    return contents.getvalue()


def load_archive(workspace: Workspace, contents: bytes) -> Loaded:
    """Add what the workspace lacks, and mend what is damaged in it and whole in the file."""
    try:
        loaded, left_out = _read(contents, workspace)
    except InputError:
        raise
    except _FAULTS as error:
        raise InputError("This is not a workspace file, or it is damaged.") from error
    store = workspace.store
    with store.changing():
        new, ids = _merged(workspace, loaded)
        needed = references("".join(entry.model_dump_json() for entry in new))
        workspace.require_room(loaded.store.size_of(needed - store.sizes.keys()), len(new))
        needed |= references("".join(store.entries.values()))  # which mends damaged copies
        for digest in needed & loaded.store.sizes.keys():
            store.put_blob(loaded.store.blob(digest))
        workspace.put(new)
        notes = {(ids.get(g, g), name): text for (g, name), text in loaded.store.notes.items() if g}
        store.note({key: text for key, text in notes.items() if key not in store.notes})
    return Loaded(new, left_out)


def _intact_part(entry: Entry, digests: Set[str]) -> Entry | None:
    """The entry, if `digests` has all its blobs. Failing that, a graph drops its undo history."""
    for each in (entry, entry.model_copy(update=_NO_HISTORY if entry.kind == "graph" else {})):
        if references(each.model_dump_json()) <= digests:
            return each
    return None


def _read(contents: bytes, into: Workspace) -> tuple[Workspace, list[str]]:
    loaded = Workspace()
    with zipfile.ZipFile(io.BytesIO(contents)) as archive, loaded.store.changing():
        size = sum(member.file_size for member in archive.infolist())
        if size > into.most_bytes or archive.getinfo(MANIFEST).file_size > MOST_MANIFEST_BYTES:
            raise InputError(
                f"This file holds more than a workspace does: {into.most_bytes / 1e9:g} GB, with "
                f"{MOST_MANIFEST_BYTES / 1e6:g} MB for its list."
            )
        facts = json.loads(_member(archive, MANIFEST))
        if facts["format"] > FORMAT:
            raise InputError(
                f"This file has format {facts['format']:d}, from a newer version. "
                "Upgrade LightGCN Explorer to open it."
            )
        manifest = _Manifest(**facts)
        for digest in references(json.dumps(manifest.entries)):
            with suppress(*_FAULTS):  # stored under its true digest, so a changed one is missing
                loaded.store.put_blob(_member(archive, f"blobs/{digest}"))
        for entry in map(ENTRY.validate_python, manifest.entries):
            try:
                _add_checked(loaded, entry)
            except _FAULTS as error:
                loaded.store.put({entry.id: None})
                fault = error if isinstance(error, InputError) else f"{entry.title} is damaged."
                manifest.left_out.append(str(fault))
        loaded.store.note({(graph, name): text for graph, name, text in manifest.notes})
    return loaded, manifest.left_out


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Unpack no more than the member's declared size, which has been checked."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("Other methods unpack without a bound")
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _add_checked(loaded: Workspace, entry: Entry) -> None:
    """Each entry must be what its label says, or a page would show it under another's name."""
    if entry.id in EXAMPLES or not (whole := _intact_part(entry, loaded.store.sizes.keys())):
        raise ValueError("An example's id, or a missing blob")
    loaded.put([whole])
    dataset = loaded.dataset(entry.id) if entry.kind == "graph" else loaded.made_on(entry)
    if not dataset or dataset.key != entry.data or dataset.source == "example":
        raise ValueError("Another graph")
    graph = dataset.graph
    if isinstance(entry, RunEntry):
        run = loaded.run(entry)
        used = run.settings
        if (used.model, used.layers, used.seed) != (entry.model, entry.layers, entry.seed):
            raise ValueError("Another model")
        graph = run.data
    elif isinstance(entry, ComparisonEntry):
        graph = loaded.comparison(entry).split.data
    if graph.digest != dataset.graph.digest:
        raise ValueError("Another graph")


def _merged(workspace: Workspace, loaded: Workspace) -> tuple[list[Entry], dict[str, str]]:
    """The entries to add, and the new ids of graphs that were edited since they were saved."""
    new: list[Entry] = []
    ids, known = {}, workspace.entries
    for graph in loaded.graphs():
        alike = (own for own in workspace.graphs() if own.present == graph.present)
        if own := next(alike, None):
            ids[graph.id] = own.id
            continue
        ids[graph.id] = new_graph_id() if graph.id in known else graph.id
        name = workspace.free_name(graph.name, [each.name for each in new])
        new.append(graph.model_copy(update={"id": ids[graph.id], "name": name}))
    results = [entry for entry in loaded.entries.values() if not isinstance(entry, GraphEntry)]
    for result in reversed(results):
        if result.id not in known:
            number = workspace.free_number(result.kind, result.data, result.number, new)
            changes = {"graph": ids.get(result.graph, result.graph), "number": number}
            new.append(result.model_copy(update=changes))
    return new, ids
