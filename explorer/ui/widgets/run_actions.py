"""Keeping a run, refitting it, and taking its results out of the app."""

from collections.abc import Callable

import streamlit as st

from explorer.formats.exports import table_bytes
from explorer.formats.writers import graph_table
from explorer.maps.exports import map_of
from explorer.recommenders.registry import card
from explorer.runs import exports, library
from explorer.runs.run import Run
from explorer.ui import hosting
from explorer.ui.state import current
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.list_export import export_lists
from explorer.ui.widgets.text import action, safe, showing_errors

_MAP_FILES = {
    "html": ("Map as a web page", "One file that works offline, with the training's replay."),
    "png": ("PNG", "The map as a picture."),
    "svg": ("SVG", "The map as a drawing."),
    "parquet": ("Parquet", "Each node's place and region."),
}


def keep_and_export(run: Run) -> Run:
    """Returns the run that is kept and exported: its refit, once one has been made here."""
    shown, run = run, _refit(run)
    export_lists(run)
    _vectors(run)
    _map(shown)
    _keep(run)
    _command(run)
    return run


def latest_fit(run: Run) -> Run:
    """The run's refit, if it has one."""
    state = current()
    return state.visitor.refit_of(state.dataset, run) or run


def _refit(run: Run) -> Run:
    state, run = current(), latest_fit(run)
    unseen = run.data.n_edges - run.model.graph.n_edges
    if not unseen:
        fitted = f"Fitted on all {run.data.n_edges:,} edges"
        st.caption(f":material/check: {fitted}: {safe(state.visitor.title(run))}.")
        return run
    refitting = state.jobs.get(("refit", run.record.id))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Refit on all my data",
            key="refit",
            type="primary",
            on_click=action(state.visitor.refit, state.dataset, run),
            disabled=bool(refitting and refitting.running),
        )
        if not job.follow(refitting, "refit_stop"):
            st.caption(
                f"{unseen:,} edges were held out to score this run. Refit before you export, so "
                "that the lists learn from them too."
            )
    return run


def _vectors(run: Run) -> None:
    no_vectors = card(run.settings.model).no_map
    with controls.row():
        _download(
            "Embeddings",
            lambda: table_bytes(exports.embedding_table(run), "parquet"),
            "embeddings.parquet",
            no_vectors or "Every user's and item's final vector, as Parquet.",
            disabled=bool(no_vectors),
        )
        _download(
            "For Embedding Projector",
            lambda: exports.projector_zip(run),
            "projector.zip",
            no_vectors or "A zip of vectors.tsv and metadata.tsv.",
            disabled=bool(no_vectors),
        )


def _map(run: Run) -> None:
    if card(run.settings.model).no_map:
        return
    with controls.row():
        for format, (label, help) in _MAP_FILES.items():
            st.download_button(
                label,
                lambda format=format: map_of(run).contents(format),  # type: ignore[misc]
                f"map.{format}",
                help=help,
                icon=":material/download:",
                on_click="ignore",
                key=f"export_map_{format}",
            )


def _keep(run: Run) -> None:
    if hosting.is_shared():
        st.caption("This app serves other machines, so it keeps no runs on disk.")
        return
    state, settings, folder = current(), run.settings, library.kept_folder(run)
    name = library.run_name(run.record, settings.model, settings.layers)

    def rename(new: str) -> None:
        state.visitor.rename(state.workspace.add_run(state.dataset, run).id, new)

    with controls.row():
        controls.control(
            st.text_input,
            "Name",
            key=f"keep_name_{run.record.id}",
            value=name,
            on_change=rename,
            max_chars=library.MOST_NAME_LENGTH,
            width=380,
        )
        clicked = st.button("Keep this run", icon=":material/save:", key="keep_run")
    if clicked and not folder:
        with showing_errors(), st.spinner("Saving"):
            library.keep_run(run)
    if folder := library.kept_folder(run):
        st.caption(f":material/check: Kept in {safe(folder)}. Find it under Compare, Saved runs.")


def _command(run: Run) -> None:
    stopped = ", and goes on past the step at which it was stopped" if run.record.stopped else ""
    st.caption(f"This command trains the run again{stopped}:")
    st.code(exports.reproducing_command(run), "bash", wrap_lines=True)
    if not run.record.source:
        _download(
            exports.UNNAMED_DATA,
            lambda: table_bytes(graph_table(run.data)),
            exports.UNNAMED_DATA,
            "The graph, for the command to read.",
        )


def _download(
    label: str, contents: Callable[[], bytes], file: str, help: str, disabled: bool = False
) -> None:
    st.download_button(
        label,
        contents,
        file,
        help=help,
        disabled=disabled,
        icon=":material/download:",
        on_click="ignore",
        key=f"export_{file.partition('.')[0]}",
    )
