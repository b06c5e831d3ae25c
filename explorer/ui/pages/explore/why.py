"""The panel that splits one score into its parts."""

from functools import partial

import streamlit as st

from explorer.explanation.figures.scores import history_figure, layer_pairs_figure, terms_figure
from explorer.explanation.paths import path_in_words
from explorer.explanation.scores import Explanation, explain_score
from explorer.explanation.titles import short_title, signed
from explorer.ui.pages.explore import choices
from explorer.ui.pages.explore.results import awaited
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.text import safe

PICKER_HEIGHT = 48
SPLITS = {  # the label of each, and its caption
    "signals": ("Signals", "What each signal adds. The trend scales the signals above it."),
    "history": ("History", "What each part of the history adds to the learned score."),
    "tags": ("Tags", "The same score, by what the item's vector is made of."),
    "layers": ("Layer pairs", "Each cell is one of the user's layers times one of the item's."),
    "dimensions": ("Dimensions", "The user's number times the item's, in each dimension."),
    "tastes": (
        "Tastes",
        "Each axis is turned to face one taste, which it follows as well as r says.",
    ),
    "paths": ("Paths", "A path's weight comes from the graph alone, and is no part of the score."),
}


def show_why(scene: Scene) -> None:
    probe, user, item = scene.probe, scene.user, scene.item
    if not probe or user is None or item is None:
        st.info("There is no score to explain until a model is trained and has an item to offer.")
        return
    given = probe, user, item, scene.flows
    if not (why := awaited("why", given, "Splitting the score", lambda _: explain_score(*given))):
        return
    listed, splits = scene.top[0].tolist(), why.splits()
    rank = f" and is #{listed.index(item) + 1}" if item in listed else ""
    score = signed(why.score).removeprefix("+")
    st.markdown(f"{safe(short_title(scene.graph, item))} scores **{score}**{rank}")
    present = [*splits, "paths"] if why.by_layers is None else [*splits, "layers", "paths"]
    offered = {name: label for name, (label, _) in SPLITS.items() if name in present}
    split = choices.switch("Split by", "split", offered)
    if why.notes:
        st.caption(safe(" ".join(why.notes)))
    if split == "paths":
        _show_paths(why)
        return
    height = HEIGHT - (190 if why.notes else 150)
    if split == "history" and why.by_signal_and_history:
        figure, height = history_figure(why, _pick_signal(why)), height - PICKER_HEIGHT
    elif split == "history":
        figure = history_figure(why)
    elif split == "layers" and why.by_layers is not None:
        figure = layer_pairs_figure(why.by_layers)
    else:
        figure = terms_figure(splits[split])
    chart(figure, key=f"split_{split}", height=height, description=f"The score split by {split}")
    st.caption(f"{SPLITS[split][1]} The parts sum exactly.")


def _pick_signal(why: Explanation) -> str | None:
    options = {"all": "Through all signals"}
    options |= {name: f"Through {name}" for name in why.by_signal_and_history or ()}
    signal, pick = current().choice("signal", options), partial(current().choose, "signal")
    hidden = {"label_visibility": "collapsed"}
    controls.select("Signal", options, key="why_signal", value=signal, on_change=pick, **hidden)
    return None if signal == "all" else signal


def _show_paths(why: Explanation) -> None:
    st.markdown(why.paths_heading)
    lines = [
        f"1. {safe(path_in_words(why.graph, path))} :gray[· weight {path.weight:.3g}]"
        for path in why.paths
    ]
    st.container(key="paths").markdown("\n".join(lines))
    st.caption(SPLITS["paths"][1])
