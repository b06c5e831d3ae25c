"""Adding a run that was saved as a folder to a workspace, on the graph that it was made on."""

from contextlib import suppress

from explorer.errors import InputError
from explorer.graph.split import split_graph
from explorer.runs import library
from explorer.runs.run import Run
from explorer.workspace.dataset import Dataset, without_test
from explorer.workspace.entries import RunEntry
from explorer.workspace.workspace import Workspace


def add_saved_run(
    run: Run, workspace: Workspace, known: Workspace | None = None, shown: str = ""
) -> RunEntry:
    """Add the run, and its graph too unless this workspace or the `known` one has that."""
    with workspace.store.changing():  # or two openings would each add the graph
        dataset = _dataset_of(run, known or workspace, shown)
        if known and not dataset.id:
            dataset = _dataset_of(run, workspace, shown)
        return workspace.add_run(dataset if dataset.id else workspace.add_graph(dataset), run)


def _dataset_of(run: Run, workspace: Workspace, shown: str) -> Dataset:
    """Find the run's graph, trying the id `shown` first, or else make a Dataset for it."""
    words = run.record.source
    own = (graph.id for graph in workspace.graphs() if graph.edges == run.data.n_edges)
    for id in (shown, *words[:1], *own):
        with suppress(InputError):  # a damaged graph
            known = workspace.dataset(id)
            if known and known.graph.digest == run.data.digest and _splits_alike(known, run):
                return known
    name = f"{library.data_label(run.record)} (saved)"
    split = run.split.asked if run.split else "auto"
    # The test file is not saved with the run.
    return Dataset(name, run.data, "run", split=split, words=tuple(without_test(words)))


def _splits_alike(dataset: Dataset, run: Run) -> bool:
    split = run.split and split_graph(dataset.graph, dataset.split, run.split.seed)
    return run.split is None or (split is not None and split.digest == run.split.digest)
