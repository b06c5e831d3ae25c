"""Work that a view waits for. On a large graph it runs as a job, with progress and Stop."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from explorer.progress import SILENT, Progress
from explorer.ui.pages.explore.choices import forget, remembered
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.workspace.jobs import Job

QUICK_EDGES = 200_000  # up to here, nothing that a view asks for takes a second
PATIENCE = 0.5  # seconds before progress is shown

Value = TypeVar("Value")


def awaited(
    name: str, inputs: tuple, doing: str, work: Callable[[Progress], Value]
) -> Value | None:
    """`remembered`, or None until it is ready. `work` may report the share that is done."""
    state = current()
    if state.graph.n_edges <= QUICK_EDGES:
        return remembered(name, inputs, lambda: work(SILENT))

    def run(running: Job[Value]) -> Value:
        running.say(doing)
        return work(running.progress.part(doing))

    def start() -> Job[Value]:
        slot = f"{name} {id(state)}"
        started = state.jobs.start((slot, state.dataset.key, hash(inputs)), doing, run, slot)
        started.wait(PATIENCE)
        return started

    started = remembered(name, inputs, start)
    if started.result is not None:
        state.jobs.discard(started)
        return started.result
    if not job.follow(started, f"{name}_stop"):
        st.button(f"{doing}: start again", key=f"{name}_again", on_click=forget, args=(name,))
    return None
