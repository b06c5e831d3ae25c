"""Results that views keep between reruns. On a large graph, slow ones are worked out by a job."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import streamlit as st

from explorer.progress import SILENT, Progress
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.workspace.jobs import Job

QUICK_EDGES = 200_000  # up to here, nothing that a view asks for takes a second
PATIENCE = 0.5  # seconds before progress is shown

Value = TypeVar("Value")


def remembered(name: str, inputs: tuple, compute: Callable[[], Value]) -> Value:
    """This tab's last result of this name, computed again whenever the inputs change."""
    results = _results()
    if name not in results or results[name][0] != inputs:
        results.pop(name, None)  # frees a large result before the next is made
        results[name] = (inputs, compute())
    return results[name][1]


def awaited(
    name: str, inputs: tuple, doing: str, work: Callable[[Progress], Value]
) -> Value | None:
    """Like `remembered`, but shows progress and returns None until the result is ready."""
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
        again = partial(_results().__delitem__, name)
        st.button(f"{doing}: start again", key=f"{name}_again", on_click=again)
    return None


def _results() -> dict[str, tuple]:
    """An edit keeps the selection's memo, so results for the earlier graph are dropped here."""
    state = current()
    if state.memo.get("explore_graph") is not state.graph:
        state.memo |= {"explore_graph": state.graph, "explore_results": {}}
    return state.memo["explore_results"]
