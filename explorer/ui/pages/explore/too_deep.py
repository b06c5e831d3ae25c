"""What too many layers do: users grow alike, because each layer is a filter."""

from functools import partial

import streamlit as st

from explorer.explanation.figures.smoothing import filter_figure, smoothing_figure
from explorer.explanation.layers import average_weights, lightgcn_from, random_start
from explorer.explanation.smoothing import Smoothing, smoothing, spectrum
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui.pages.explore.results import awaited, remembered
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart

CHART_HEIGHT = HEIGHT - 130
VISIBLE_RISE = 0.05  # in the mean cosine


def show_too_deep(scene: Scene) -> None:
    graph, seed, weights = scene.stored, current().seed, average_weights(current().layers)
    if graph.item_degrees.max(initial=0) < 2:
        st.info("Users can only grow alike once two of them share an item.")
        return
    own = scene.probe.linear if scene.probe else None
    model = own or remembered(
        "random",
        (graph, seed, weights),
        lambda: lightgcn_from(graph, random_start(graph, seed), weights),
    )
    left, right = (column.container(gap="xsmall") for column in st.columns(2, gap="medium"))
    with left:
        doing = "Passing the vectors through many layers"
        if curves := awaited("smoothing", (model,), doing, partial(smoothing, model)):
            rises = curves.last_layer[-1] - curves.last_layer[0] > VISIBLE_RISE
            st.subheader(
                "Users grow alike" if rises else "From these vectors, users grow no more alike"
            )
            figure, about = smoothing_figure(curves, scene.layers), "Users' similarity against K"
            chart(figure, key="smoothing", height=CHART_HEIGHT, description=about)
            stand_in = "" if own else " :gray[This is LightGCN, from random starting vectors.]"
            st.markdown(_in_words(curves) + stand_in)
    with right:
        st.subheader("Each layer is a filter")
        found = awaited("spectrum", (graph,), "Finding the eigenvalues", partial(spectrum, graph))
        if found is not None:
            figure, about = filter_figure(found, model.layer_weights), "The filter, by eigenvalue"
            chart(figure, key="filter", height=CHART_HEIGHT, description=about)
            which = "all" if len(found) == graph.n_users + graph.n_items else "the outermost"
            st.markdown(
                "A layer multiplies each of the graph's patterns by its eigenvalue λ, so only "
                f"those near ±1 last. The bars count {which} {len(found):,}."
            )


def _in_words(curves: Smoothing) -> str:
    lines = [
        f"{name}: **{curve[MOST_LAYERS]:z.3f}** at K={MOST_LAYERS} and "
        f"**{curve[-1]:z.3f}** at K={curves.depths[-1]}.".replace("-", "−")
        for name, curve in (("Last layer alone", curves.last_layer), ("Average", curves.average))
    ]
    if curves.pieces > 1:
        lines.append(f"The graph is in {curves.pieces:,} pieces. Users are compared within each.")
    return "  \n".join(lines)
