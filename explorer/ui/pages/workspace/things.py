"""All that is kept, as one list: the workspace's entries, and the runs saved as folders."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rich.filesize import decimal as in_bytes

from explorer.graph.split import split_graph
from explorer.runs import library
from explorer.runs.run import Run
from explorer.runs.storage import Manifest, open_run
from explorer.ui import hosting
from explorer.ui.state import current
from explorer.workspace.dataset import Dataset, digest_of, without_test
from explorer.workspace.entries import Entry, GraphEntry, RunEntry, run_id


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
    goes_too: str = ""  # what else deleting it deletes
    page: str = "explore"  # where it is shown


def things() -> list[Thing]:
    """Newest first. A run that is both in the workspace and in a folder is listed once."""
    found = {id: _of_entry(entry) for id, entry in current().workspace.entries.items()}
    if not hosting.is_shared():
        saved = library.read_library()
        for folder, manifest in saved.runs.items():
            kept = found.get(id := run_id(manifest.record))
            found[id] = _with_folder(kept, folder) if kept else _of_folder(folder, manifest)
        for folder, problem in saved.problems.items():
            id, delete = digest_of(folder), partial(library.delete_unreadable, folder)
            found[id] = Thing(id, "A run that cannot be opened", problem, delete)
    return sorted(found.values(), key=lambda thing: -thing.changed)


def open_folder(folder: Path) -> None:
    """The run's graph becomes the app's, so that every page can show the run."""
    run = open_run(folder)
    _show_run(run, _dataset_of(run))


def _of_entry(entry: Entry) -> Thing:
    state, goes_too = current(), ""
    if isinstance(entry, GraphEntry):
        title, about = entry.name, f"Graph of {entry.edges:,} edge{'s' * (entry.edges != 1)}"
        if results := len(state.workspace.goes_with(entry.id)):
            goes_too = f"Its runs and comparisons ({results:,}) go with it."
    else:
        graph = state.workspace.entries.get(entry.graph)
        earlier = "an earlier state of " * (graph is not None and graph.data != entry.data)
        about = (
            f"{entry.kind.capitalize()} on {earlier}{graph.name if graph else entry.graph_title}"
        )
        about += f" · seed {entry.seed}" if isinstance(entry, RunEntry) else ""
        title = entry.title
    return Thing(
        entry.id,
        title,
        f"{about} · {in_bytes(state.workspace.size_of(entry))}",
        partial(state.visitor.delete, entry.id),
        entry.changed,
        entry.name,
        partial(_open, entry),
        partial(state.workspace.rename, entry.id),
        goes_too,
        "compare" if entry.kind == "comparison" else "explore",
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


def _open(entry: Entry) -> None:
    state = current()
    if isinstance(entry, RunEntry):
        _show_run(state.workspace.run(entry), state.workspace.dataset_of(entry))
    elif isinstance(entry, GraphEntry):
        state.use(state.workspace.dataset(entry.id) or state.dataset)
    else:
        state.use(state.workspace.dataset_of(entry))
        state.choose("comparison", entry.id)


def _show_run(run: Run, dataset: Dataset) -> None:
    state = current()
    state.use(dataset)
    state.select_run(run)
    state.choose("export", state.link["run"])


def _dataset_of(run: Run) -> Dataset:
    state, words = current(), run.record.source
    if entry := state.visitor.entry(run):
        return state.workspace.dataset_of(entry)
    split = run.split.asked if run.split else "auto"
    own = (graph.id for graph in state.workspace.graphs() if graph.edges == run.data.n_edges)
    for id in (state.dataset.id, *words[:1], *own):
        known = state.workspace.dataset(id)
        if known and known.graph.digest == run.data.digest and _cuts_alike(known, run):
            return known
    words = without_test(words)  # the test file is not saved with the run
    name = f"{library.data_label(run.record)} (saved)"
    return Dataset(name, run.data, "run", split=split, words=tuple(words))


def _cuts_alike(dataset: Dataset, run: Run) -> bool:
    split = run.split and split_graph(dataset.graph, dataset.split, run.split.seed)
    return run.split is None or (split is not None and split.digest == run.split.digest)
