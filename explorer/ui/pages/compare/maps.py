"""The runs' maps side by side, each with the selection's nearest items."""

import numpy as np
import streamlit as st

from explorer.graph.graph import Graph
from explorer.kernels.ranking import NO_ITEM
from explorer.maps.mapper import NEAREST
from explorer.maps.neighbours import Vectors, nearest
from explorer.recommenders.registry import card
from explorer.runs.run import Run
from explorer.ui.pages.compare.lineup import Lineup, choose_runs, remembered
from explorer.ui.state import current
from explorer.ui.widgets.map import Panel, settled_maps
from explorer.ui.widgets.text import safe
from explorer.ui.widgets.top_list import top_list

HEIGHT = 340
LISTED = 5


def mapped(lineup: Lineup) -> dict[str, Run]:
    return {title: run for title, run in lineup.runs.items() if not card(run.settings.model).no_map}


def show(lineup: Lineup) -> None:
    state = current()
    graph, user, item = state.graph, state.user, state.item
    runs = mapped(lineup)
    assert user is not None
    usual = [title for title in lineup.highlights if title in runs]
    runs = {title: runs[title] for title in choose_runs("maps", runs, usual or list(runs)[:2])}
    if not runs:
        return
    held_out = lineup.held_out
    recalls = [result.recall for result in lineup.results(list(runs))] if held_out else []
    known = held_out.known if held_out else None
    panels = [
        Panel.of(
            run.model,
            title=title,
            note=f"test Recall@20 {recalls[number]:.3f}" if recalls else "",
            listed=_top(run, user, known),
        )
        for number, (title, run) in enumerate(runs.items())
    ]
    models = [run.model for run in runs.values()]
    deepest = max(models, key=lambda model: model.settings.layers)
    settled_maps(
        models,
        panels,
        key="compare_map",
        first=models.index(deepest),
        at=models.index(deepest),
        item=item,
        layers=deepest.settings.layers,
        held_out=held_out,
        shrink=any(getattr(model.settings, "layer_weights", ())[:1] == (0,) for model in models),
        arrange="side",
        height=HEIGHT,
    )
    vectors = remembered("vectors", runs.values(), _vectors)
    name = graph.user_ids[user] if item is None else graph.titles[item]
    st.caption(f"Items nearest to {safe(name)}, by cosine in all dimensions")
    for number, (column, run) in enumerate(zip(st.columns(len(runs)), runs.values(), strict=True)):
        users, items = vectors[run]
        near, cosines = nearest(items, users[user] if item is None else items[item], NEAREST, item)
        with column:
            top_list(graph, near, cosines, key=f"nearest_{number}", on_click=state.select_item)


def _top(run: Run, user: int, known: Graph | None) -> list[int]:
    (items,), _ = run.model.rank(np.array([user]), LISTED, known)
    return items[items != NO_ITEM].tolist()


def _vectors(run: Run) -> tuple[Vectors, ...]:
    return tuple(half.cpu().numpy() for half in run.model.embeddings() or ())
