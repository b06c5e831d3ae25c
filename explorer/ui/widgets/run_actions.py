"""Taking a run out of the app: its lists, its other files, and the run itself."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from explorer.formats.exports import table_bytes
from explorer.formats.writers import graph_table
from explorer.page.run_map import LAYING_OUT, map_of
from explorer.progress import Progress
from explorer.runs import exports, library
from explorer.runs.run import Run
from explorer.training.metrics import TOP
from explorer.ui import hosting
from explorer.ui.state import current
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.download import download
from explorer.ui.widgets.list_export import export_lists
from explorer.ui.widgets.page_download import QUICK_NODES, page_download
from explorer.ui.widgets.text import action, safe

_MAPS = {"png": "as a picture", "svg": "as a drawing", "parquet": "as a table"}


def keep_and_export(run: Run) -> None:
    """Draw the Export panel. Once the run has been refitted, it exports the refit."""
    fitted = latest_fit(run)
    with st.container(horizontal=True, gap="medium"):
        with st.container(width=700, gap="xsmall"):
            if is_ready := _is_ready(fitted):
                export_lists(fitted)
        with st.container(width=540, gap="xsmall"):
            st.markdown("**A page to send**")
            page_download(run, "page.html", key="export_page", inputs=(run.record.id,))
            _other_files(fitted, run)
            if is_ready:
                _run_itself(fitted)


def latest_fit(run: Run) -> Run:
    """The run's refit, or the run itself if it has none."""
    state = current()
    return state.visitor.refit_of(state.dataset, run) or run


def score(run: Run) -> str:
    """The test score as a phrase, unless it means nothing. A refit shows its parent's score."""
    test, title = run.record.test, run.record.test_title
    if test and "rmse" in test:
        return f"{title} RMSE {test['rmse']:.3f}, against {test['biases_rmse']:.3f} for biases"
    if test and run.data.n_items > TOP:
        return f"{title} Recall@20 {test['recall@20']:.3f}, NDCG@20 {test['ndcg@20']:.3f}"
    return ""


def _is_ready(run: Run) -> bool:
    """Whether lists may be exported. If the run has not seen every edge, offer a refit first."""
    state, edges = current(), run.data.n_edges
    if not (unseen := edges - run.model.graph.n_edges):
        note = f":material/check: Fitted on all {edges:,} edges. {score(run)}"
        st.markdown(f"**Lists** &ensp; :gray[:small[{note}]]")
        return True
    st.markdown("**Lists**")
    as_scored = state.link.get("as_scored") == run.record.id
    st.caption(
        f"This run has not learned from the {unseen:,} edges that were held out to score it."
    )
    if not job.follow(state.jobs.get(("refit", state.dataset.key, run.record.id)), "refit_stop"):
        with st.container(horizontal=True, vertical_alignment="center"):
            refit = action(state.visitor.refit, state.dataset, run)
            st.button("Refit on all my data", key="refit", type="primary", on_click=refit)
            if not as_scored:
                choose = partial(state.choose, "as_scored", run.record.id)
                st.button("Use it as it is", key="as_scored", type="tertiary", on_click=choose)
    return as_scored


def _other_files(run: Run, mapped: Run) -> None:
    """The map is that of the run as it is shown, and not of its refit."""
    files: dict[str, tuple[str, Callable[[Progress], bytes]]] = {}
    if not run.model.card.no_map:
        for format, words in _MAPS.items():
            files[f"map.{format}"] = f"The map {words}", partial(_map_bytes, mapped, format)
        files["embeddings.parquet"] = (
            "Embeddings",
            lambda _: table_bytes(exports.embedding_table(run), "parquet"),
        )
        files["projector.zip"] = "For Embedding Projector", lambda _: exports.projector_zip(run)
    if not run.record.source:
        files[exports.UNNAMED_DATA] = "The graph", lambda _: table_bytes(graph_table(run.data))
    if not files:
        return
    state = current()
    file = state.choice("file", files)
    st.markdown("**Other files**")
    with controls.row():
        controls.select(
            "File",
            {name: f"{words} ({name})" for name, (words, _) in files.items()},
            key="export_which",
            value=file,
            on_change=partial(state.choose, "file"),
            label_visibility="collapsed",
            width=330,
        )
        download(
            file,
            files[file][1],
            key="export_file",
            inputs=(run.record.id, mapped.record.id),
            is_quick=run.data.n_users + run.data.n_items <= QUICK_NODES,
        )


def _map_bytes(run: Run, format: str, progress: Progress) -> bytes:
    return map_of(run, watch=progress.part(LAYING_OUT)).contents(format)


def _run_itself(run: Run) -> None:
    st.markdown("**For the commands and Python**")
    if not hosting.is_shared():
        if folder := library.kept_folder(run):
            st.caption(f":material/check: Saved in {safe(folder)}")
        else:
            save = action(library.keep_run, run)
            st.button("Save the run as a folder", key="keep_run", on_click=save)
    stopped = ", to the end" if run.record.stopped else ""
    with st.expander(f"The command that trains it again{stopped}"):
        st.code(exports.reproducing_command(run), "bash", wrap_lines=True)
