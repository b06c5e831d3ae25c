"""The panel that splits one score into its parts."""

import streamlit as st

from explorer.explanation.figures.scores import (
    dimensions_figure,
    groups_figure,
    layer_pairs_figure,
    terms_figure,
)
from explorer.explanation.paths import path_in_words
from explorer.explanation.scores import Explanation, explain_score
from explorer.explanation.titles import short_title
from explorer.graph.nodes import user_name
from explorer.theme import shorten
from explorer.ui.pages.explore import choices
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.pages.explore.story import is_large, scene_flows
from explorer.ui.pages.explore.waiting import awaited
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.text import safe

HISTORY_TERMS = 8
PICKER_HEIGHT = 48


def show_why(scene: Scene) -> None:
    probe, user, item = scene.probe, scene.user, scene.item
    if not probe or user is None or item is None:
        st.info("There is no score to explain until a model is trained and has an item to offer.")
        return
    given = probe, user, item, scene_flows(scene)
    why = awaited("why", given, "Splitting the score", lambda _: explain_score(*given))
    if why is None:
        return
    splits = {
        "signals": ("Signals", why.by_signal),
        "history": ("History" + ", friends" * bool(why.by_friend), why.by_history),
        "tags": (f"By {why.graph.links.tag_kind}", why.by_tag),
        "layers": ("Layer pairs", why.by_layers),
        "dimensions": ("Dimensions", why.by_dimension),
        "tastes": ("Tastes", why.by_taste),
        "paths": ("Paths", why.paths),
    }
    offered = {name: label for name, (label, terms) in splits.items() if terms is not None}
    listed = scene.top[0].tolist()
    rank = f" and is #{listed.index(item) + 1}" if item in listed else ""
    score = f"{why.score:.4f}".replace("-", "−")
    st.markdown(f"{safe(short_title(scene.graph, item))} scores **{score}**{rank}")
    split = choices.switch("Split by", "split", offered, label_visibility="collapsed")
    if why.notes:
        st.caption(safe(" ".join(why.notes)))
    if split == "paths":
        _show_paths(why)
    else:
        _show_split(why, split, HEIGHT - (200 if why.notes else 160))


def _show_split(why: Explanation, split: str, height: int) -> None:
    user, item = user_name(why.graph, why.user), why.graph.titles[why.item]
    if split == "signals" and why.by_signal:
        figure = terms_figure(list(why.by_signal.items()))
        text = "What each signal adds, with its weight. The trend scales the signals above it."
    elif split == "history":
        signal = _signal_picker(why) if why.by_signal else None
        height -= PICKER_HEIGHT * bool(why.by_signal)
        if why.has_long_history and is_large(why.graph):
            figure, part = groups_figure(why, signal), "group of the history"
        else:
            detailed = why.graph.dated or why.graph.ratings is not None
            terms = why.history_terms(HISTORY_TERMS, signal, longest=18 if detailed else 26)
            figure = terms_figure(terms, longest=40, total=signal or "Score")
            part = "item and friend" if why.by_friend else "item of the history"
        text = (
            f"What each {part} adds {'through this signal' if signal else 'to the learned score'}."
        )
    elif split == "tags":
        figure = terms_figure(why.tag_terms(HISTORY_TERMS, longest=26), longest=40)
        text = f"The same score, by what {shorten(item)}'s vector is made of."
    elif split == "tastes" and why.by_taste:
        figure = terms_figure(why.by_taste)
        text = (
            "The vectors, turned so that each axis faces one taste in the item table. "
            "r says how closely items line up along it by that taste."
        )
    elif split == "layers" and why.by_layers is not None:
        figure = layer_pairs_figure(why.by_layers, user, item)
        text = "Each cell is one layer of the user's times one of the item's, with their weights α."
    else:
        assert why.by_dimension is not None
        figure = dimensions_figure(why.by_dimension, why.dimension_tastes)
        text = "The user's number times the item's, in each dimension."
    chart(figure, key=f"split_{split}", height=height, description=f"The score split by {split}")
    st.caption(safe(f"{text} The parts sum exactly."))


def _signal_picker(why: Explanation) -> str | None:
    options = {"all": "Through all signals"} | {
        name: f"Through {name}" for name in why.by_signal_and_history
    }
    signal = current().choice("signal", options)
    controls.select(
        "Signal",
        options,
        key="why_signal",
        value=signal,
        on_change=lambda name: current().choose("signal", name),
        label_visibility="collapsed",
    )
    return None if signal == "all" else signal


def _show_paths(why: Explanation) -> None:
    st.markdown(why.paths_heading)
    with st.container(key="paths"):
        st.markdown(
            "\n".join(
                f"1. {safe(path_in_words(why.graph, path))} :gray[· weight {path.weight:.3g}]"
                for path in why.paths
            )
        )
    st.caption(
        "A path's weight is the product of its edges' weights. It comes from the graph alone, "
        "and is no part of the score, which is learned."
    )
