"""A download button. A file that takes a while is first made by a job, with progress and Stop."""

from collections.abc import Callable

import streamlit as st

from explorer.progress import SILENT, Progress
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.ui.widgets.text import action
from explorer.workspace.dataset import digest_of
from explorer.workspace.jobs import Job


def download(
    file: str,
    make: Callable[[Progress], bytes],
    *,
    key: str,
    inputs: tuple,
    is_quick: bool,
    name: str = "",
) -> None:
    """`inputs` are all that the contents depend on, apart from the graph and the file's name.

    `name` is for the button, where nothing beside it says what the file is.
    """
    state = current()
    job_key = "export", state.dataset.key, key, digest_of(file, inputs)

    def work(working: Job[bytes]) -> bytes:
        working.say(f"Making {file}")
        return make(working.progress.part(f"Making {file}"))

    def start() -> None:
        for earlier in state.jobs.under("export"):
            if not earlier.running:  # each holds a whole file
                state.jobs.discard(earlier)
        state.jobs.start(job_key, f"Making {file} on {state.dataset.title}", work)

    making = state.jobs.get(job_key)
    making = None if making and making.stop.is_set() else making
    if making and not making.result:
        with st.container(width=300):
            if job.follow(making, f"{key}_stop"):
                return
    if (made := making and making.result) or is_quick:
        st.download_button(
            name.capitalize() or "Download",
            lambda: made or make(SILENT),
            file,
            icon=":material/download:",
            type="primary" if made else "secondary",
            on_click="ignore",
            key=key,
        )
    else:
        st.button(f"Prepare the {name or 'file'}", key=f"{key}_start", on_click=action(start))
