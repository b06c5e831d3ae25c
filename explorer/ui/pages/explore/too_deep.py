"""What too many layers do: users grow alike, because each layer is a filter."""

from functools import partial

import numpy as np
import streamlit as st

from explorer.explanation.figures.smoothing import filter_figure, smoothing_figure
from explorer.explanation.smoothing import smoothing, spectrum
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui.pages.explore import inputs
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.pages.explore.waiting import awaited
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart

CHART_HEIGHT = HEIGHT - 110


def show_too_deep(scene: Scene) -> None:
    graph = scene.graph
    if np.count_nonzero(graph.user_degrees) < 2:
        st.info("Users can only grow alike once at least two of them have an edge.")
        return
    own = scene.probe.linear if scene.probe else None
    model = own or inputs.random_probe(graph, current().layers).linear
    assert model
    left, right = (column.container(gap="xsmall") for column in st.columns(2, gap="medium"))
    with left:
        st.subheader("Users grow alike")
        doing = "Passing the vectors through many layers"
        if curves := awaited("smoothing", (model,), doing, partial(smoothing, model, None)):
            chart(
                smoothing_figure(curves, scene.layers),
                key="smoothing",
                height=CHART_HEIGHT,
                description="Users' mean similarity against K",
            )
            last, average = (
                f"**{curve[MOST_LAYERS]:z.3f}** at K={MOST_LAYERS} and "
                f"**{curve[-1]:z.3f}** at K={curves.depths[-1]}".replace("-", "−")
                for curve in (curves.last_layer, curves.average)
            )
            stand_in = "" if own else "  \n:gray[This is LightGCN, from random starting vectors.]"
            st.markdown(f"Last layer alone: {last}.  \nAverage: {average}.{stand_in}")
    with right:
        st.subheader("Because each layer is a filter")
        doing = "Finding the eigenvalues"
        if found := awaited("spectrum", (graph,), doing, partial(spectrum, graph)):
            chart(
                filter_figure(found, model.layer_weights),
                key="filter",
                height=CHART_HEIGHT,
                description="The filter over the graph's eigenvalues",
            )
            which = "all" if found.complete else "the outermost"
            st.markdown(
                "A layer multiplies each of the graph's patterns by its eigenvalue λ, so only "
                f"those near ±1 last. The bars count {which} {len(found.eigenvalues):,}."
            )
