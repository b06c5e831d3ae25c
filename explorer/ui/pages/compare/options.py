"""The options of the next comparison. They start as those of the comparison on show."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from explorer.comparison.request import MOST_SEEDS, Sweep, optional_models
from explorer.errors import InputError
from explorer.recommenders.plugins import plugin_of
from explorer.recommenders.registry import DEFAULT_MODEL, applies, card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui.pages.compare import outside
from explorer.ui.state import current, whole_number
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.text import refusing, safe
from explorer.workspace.entries import ComparisonEntry

_KEYS = "deepest", "seeds", "more", "last-layer", "repeats", "sweep-recipe", "set"
_WORDS = {True: "yes", False: "no"}


def open_comparison(entry: ComparisonEntry) -> None:
    """Show this comparison of the current graph, with the options that it was made with."""
    state = current()
    state.seed = state.workspace.comparison(entry).sweep.seed
    state.choose("comparison", entry.id)
    for key in _KEYS:
        state.choose(key, None)


def chosen_sweep(shown: Sweep | None) -> Sweep:
    """Settings that a link or a change of models has made unusable are left out."""
    state, like = current(), shown or Sweep()
    link, further = state.link, _further_models()
    deepest = whole_number(link.get("deepest"), MOST_LAYERS, 0) or max(like.layers)
    # Whoever plugs a model in wants it compared.
    more = link.get("more", ",".join([*like.models, *filter(plugin_of, further)])).split(",")
    repeats = link.get("repeats", _WORDS[like.allow_repeats]) == "yes"
    sweep = Sweep(
        layers=tuple(range(deepest + 1)),
        models=tuple(name for name in further if name in more),
        seeds=whole_number(link.get("seeds"), MOST_SEEDS, 0) or like.seeds,
        seed=state.seed,
        train_last_layer=link.get("last-layer", _WORDS[like.train_last_layer]) == "yes",
        recipe=link["sweep-recipe"] if link.get("sweep-recipe") in _recipes() else like.recipe,
        allow_repeats=repeats and outside.has_fixed_test(),
    )
    with suppress(InputError):
        return replace(sweep, set=tuple(link["set"].split()) if "set" in link else like.set)
    return sweep


def show(sweep: Sweep) -> None:
    with st.popover("Options", key="compare_options"):
        depths, deepest = range(1, MOST_LAYERS + 1), max(sweep.layers)
        _option(st.segmented_control, "Deepest K", "deepest", deepest, depths, required=True)
        seeds = "Until you move this, only the rows that the verdict compares get more than one."
        limits = {"min_value": 1, "max_value": MOST_SEEDS}
        _option(st.slider, "Seeds", "seeds", sweep.most_seeds, help=seeds, **limits)
        _option(
            st.pills,
            "More models",
            "more",
            list(sweep.models),
            _further_models(),
            format_func=lambda name: safe(card(name).title),
            selection_mode="multi",
            help="Each gets the same tuning as LightGCN, and a sentence in the verdict.",
        )
        _option(
            st.toggle,
            "Train the last layer alone as a model of its own",
            "last-layer",
            sweep.train_last_layer,
            help="Each depth gets a second row in Models, which ranks by layer K and no average.",
        )
        _option(
            st.toggle,
            "Offer, and count, items that users take again",
            "repeats",
            sweep.allow_repeats,
            disabled=not outside.has_fixed_test(),
            help='It adds a "Buy it again" row, and needs a test file, or a day under Your lists.',
        )
        with st.container(horizontal=True):
            recipe = sweep.recipe_of(DEFAULT_MODEL)
            _option(st.selectbox, "Recipe", "sweep-recipe", recipe, _recipes(), width=150)
            control(
                st.text_input,
                "Settings",
                key="compare_set",
                value=" ".join(sweep.set),
                on_change=partial(_choose_settings, sweep),
                placeholder="loss=bpr loss=pointwise",
                help="For LightGCN and the further models. A second value of a key adds a row.",
            )


def _option(widget: Any, label: str, name: str, value: Any, *options: Any, **looks: Any) -> None:
    """A control whose choice goes into the page's address, under this name."""

    def choose(chosen: Any) -> None:
        if isinstance(chosen, list):
            chosen = ",".join(chosen) or "none"
        current().choose(name, _WORDS[chosen] if isinstance(chosen, bool) else chosen)

    control(widget, label, *options, key=f"compare_{name}", value=value, on_change=choose, **looks)


def _recipes() -> list[str]:
    return list(card(DEFAULT_MODEL).recipes)


@refusing()
def _choose_settings(sweep: Sweep, text: str) -> None:
    sweep, graph = replace(sweep, set=tuple(text.split())), current().graph
    for candidate in sweep.candidates(graph):
        sweep.settings(candidate, graph)  # so that a bad value is refused now
    current().choose("set", " ".join(sweep.set))


def _further_models() -> list[str]:
    """The models that suit the graph, and are not compared anyway."""
    graph = current().graph
    return [
        name
        for name in optional_models()
        if applies(name, graph) and not (card(name).compared_with_times and graph.times is not None)
    ]
