"""All that is kept, as one list: the workspace's entries, and the runs saved as folders."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rich.filesize import decimal as in_bytes

from explorer.runs import library
from explorer.runs.storage import Manifest
from explorer.ui import hosting
from explorer.ui.pages.workspace.opening import open_entry, open_folder
from explorer.ui.state import current
from explorer.workspace.dataset import digest_of
from explorer.workspace.entries import Entry, GraphEntry, RunEntry, run_id

_MENDING = "To restore it, add a workspace file that you downloaded earlier"


@dataclass(frozen=True)
class Thing:
    id: str
    title: str
    about: str
    delete: Callable[[], None]
    changed: float = 0
    name: str = ""
    open: Callable[[], None] | None = None
    rename: Callable[[str], None] | None = None
    goes_too: str = ""  # says what else is deleted with it
    is_damaged: bool = False


def things() -> list[Thing]:
    """The damaged come first, and then the newest. A run that is also a folder is listed once."""
    workspace = current().workspace
    found = {id: _of_entry(entry) for id, entry in workspace.entries.items()}
    for entry in workspace.damaged():
        found[entry.id] = replace(found[entry.id], about=_MENDING, is_damaged=True)
    if rows := workspace.store.damaged_rows:
        kinds = {"entries": "graphs, runs or comparisons", "notes": "typed texts or views"}
        title = " and ".join(f"{len(rows[table]):,} of your {kinds[table]}" for table in rows)
        delete = workspace.store.delete_damaged_rows
        found["damaged"] = Thing("damaged", title, _MENDING, delete, is_damaged=True)
    if not hosting.is_shared():
        saved = library.read_library()
        for folder, manifest in saved.runs.items():
            kept = found.get(id := run_id(manifest.record))
            found[id] = _with_folder(kept, folder) if kept else _of_folder(folder, manifest)
        for folder, problem in saved.problems.items():
            id, delete = digest_of(folder), partial(library.delete_unreadable, folder)
            found[id] = Thing(id, "A run that cannot be opened", problem, delete)
    return sorted(found.values(), key=lambda thing: (not thing.is_damaged, -thing.changed))


def _of_entry(entry: Entry) -> Thing:
    state, goes_too = current(), ""
    if isinstance(entry, GraphEntry):
        title, about = entry.name, f"Graph of {entry.edges:,} edge{'s' * (entry.edges != 1)}"
        if results := len(state.workspace.goes_with(entry.id)):
            goes_too = f"Its runs and comparisons ({results:,}) go with it."
    else:
        graph = state.workspace.entries.get(entry.graph)
        on = graph.name if graph else entry.graph_title
        if graph and graph.data != entry.data:
            on = f"an earlier state of {on}"
        title, about = entry.title, f"{entry.kind.capitalize()} on {on}"
        if isinstance(entry, RunEntry):
            about += f" · seed {entry.seed}"
    return Thing(
        entry.id,
        title,
        f"{about} · {in_bytes(state.workspace.size_of(entry))}",
        partial(state.visitor.delete, entry.id),
        entry.changed,
        entry.name,
        partial(open_entry, entry),
        partial(state.workspace.rename, entry.id),
        goes_too,
    )


def _of_folder(folder: Path, manifest: Manifest) -> Thing:
    return Thing(
        run_id(manifest.record),
        library.saved_name(manifest),
        f"Run saved in {folder}",
        partial(library.delete_run, folder),
        manifest.record.created.timestamp(),
        manifest.record.name,
        partial(open_folder, folder),
        partial(library.rename_run, folder),
    )


def _with_folder(thing: Thing, folder: Path) -> Thing:
    def delete() -> None:
        library.delete_run(folder)
        thing.delete()

    def rename(name: str) -> None:
        library.rename_run(folder, name)
        current().workspace.rename(thing.id, name)

    about, goes_too = f"{thing.about} · saved in {folder}", "Its folder goes with it."
    return replace(thing, about=about, delete=delete, rename=rename, goes_too=goes_too)
