"""A workspace as one file, to take away and to load again: a zip of plain data.

    workspace.json   the format's version, the entries and the notes
    blobs/DIGEST     JSON, safetensors and uploaded files, each named by its sha256

A file that is loaded may come from anyone. It is checked in a workspace of its own, and then adds
to the visitor's: it replaces nothing.
"""

import io
import json
import zipfile
import zlib
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from explorer.datasets.examples import EXAMPLES
from explorer.errors import InputError
from explorer.progress import Say
from explorer.workspace.entries import ComparisonEntry, Entry, GraphEntry, RunEntry, read_entry
from explorer.workspace.shelf import FORMAT, references
from explorer.workspace.workspace import MOST_ENTRIES, Workspace, new_graph_id

MANIFEST = "workspace.json"
MOST_MANIFEST_BYTES = 50_000_000
MOST_NOTES = 10_000
_FAULTS = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, LookupError, TypeError


class _Manifest(BaseModel):
    model_config = ConfigDict(defer_build=True)

    entries: list[dict[str, Any]] = Field(max_length=MOST_ENTRIES)
    notes: list[tuple[str, str, str]] = Field(max_length=MOST_NOTES)


def archive_bytes(workspace: Workspace, advance: Say = lambda *_: None) -> bytes:
    contents, shelf = io.BytesIO(), workspace.shelf
    with shelf.changing(), zipfile.ZipFile(contents, "w") as archive:
        manifest = {
            "format": FORMAT,
            "entries": [json.loads(facts) for facts in shelf.entries.values()],
            "notes": [(*key, text) for key, text in shelf.notes.items() if key[0]],
        }
        archive.writestr(MANIFEST, json.dumps(manifest), zipfile.ZIP_DEFLATED)
        for digest in shelf.sizes:
            advance("Packing", contents.tell() / max(1, workspace.size))
            archive.writestr(f"blobs/{digest}", shelf.blob(digest))
    return contents.getvalue()


def load_archive(workspace: Workspace, contents: bytes) -> list[Entry]:
    """Add what the workspace lacks, and return it. A file with any fault adds nothing."""
    try:
        loaded = _read(contents, workspace)
    except InputError:
        raise
    except _FAULTS as error:
        raise InputError("This is not a workspace file, or it is damaged.") from error
    with workspace.shelf.changing():
        new, ids = _merged(workspace, loaded)
        needed = references("".join(entry.model_dump_json() for entry in new))
        needed = needed.intersection(loaded.shelf.sizes).difference(workspace.shelf.sizes)
        workspace.require_room(loaded.shelf.size_of(needed), len(new))
        for digest in needed:
            workspace.shelf.put_blob(loaded.shelf.blob(digest))
        workspace.put(new)
        notes = {(ids.get(g, g), name): text for (g, name), text in loaded.shelf.notes.items() if g}
        workspace.shelf.note({k: v for k, v in notes.items() if k not in workspace.shelf.notes})
    return new


def _read(contents: bytes, into: Workspace) -> Workspace:
    loaded = Workspace()
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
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
        present = {name.removeprefix("blobs/") for name in archive.namelist()}
        with loaded.shelf.changing():
            loaded.put(read_entry(json.dumps(entry)) for entry in manifest.entries)
            for digest in references("".join(loaded.shelf.entries.values())) & present:
                if loaded.shelf.put_blob(_member(archive, f"blobs/{digest}")) != f"blob:{digest}":
                    raise ValueError("A part has changed since it was saved")
        loaded.shelf.note({(graph, name): text for graph, name, text in manifest.notes})
    for entry in loaded.entries.values():
        _check(loaded, entry)
    return loaded


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more is unpacked than the size that was declared, and checked."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("Other methods unpack without a bound")
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _check(loaded: Workspace, entry: Entry) -> None:
    """Each entry must be what its label says, or a page would show it under another's name."""
    if entry.id in EXAMPLES:
        raise ValueError("An example's id")
    dataset = loaded.dataset(entry.id) if entry.kind == "graph" else loaded.made_on(entry)
    if not dataset or dataset.key != entry.data or dataset.source == "example":
        raise ValueError("Another graph")
    if isinstance(entry, RunEntry):
        run = loaded.run(entry)
        used = run.settings
        if (used.model, used.layers, used.seed) != (entry.model, entry.layers, entry.seed):
            raise ValueError("Another model")
        graph = run.data
    elif isinstance(entry, ComparisonEntry):
        graph = loaded.comparison(entry).split.data
    else:
        graph = dataset.graph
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
