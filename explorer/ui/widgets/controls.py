"""The controls that pages share. Each shows the tab's state, and writes its changes there."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.datasets.examples import EXAMPLES
from explorer.recommenders.registry import MODELS, card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui import hosting
from explorer.ui.state import MOST_SEED, current
from explorer.ui.widgets.text import safe

MOST_LISTED = 5000  # options in a select box: a longer list would slow every click


def bound(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and hand a new choice to `on_change`."""
    session = st.session_state
    # Setting it on every run would wipe out what is being typed.
    if session.get("resend_values") or key not in session or session[key] != value:
        session[key] = value
    return {"key": key, "on_change": lambda: on_change(session[key])}


@contextmanager
def whole_run() -> Iterator[None]:
    """A run that is cut short may never reach the browser, so the next sends its values again."""
    session = st.session_state
    session.resend_values, session.run_unfinished = session.get("run_unfinished"), True
    yield
    session.resend_values = session.run_unfinished = False


def row(key: str | None = None) -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom", key=key)


def graph_picker() -> None:
    state = current()
    own = dict(reversed(state.store.datasets.items()))
    if state.dataset.source != "example":
        own[state.dataset.name] = state.dataset
    titles = {f"example:{name}": example.title for name, example in EXAMPLES.items()}
    # Streamlit tells options apart by their labels.
    mine = {f"own:{name}": f"{name} (yours)" if name in titles.values() else name for name in own}
    titles = mine | titles

    def pick(option: str) -> None:
        kind, _, name = option.partition(":")
        if kind == "example":
            state.use_example(name)
        elif name in own:
            state.use(own[name])

    shown = f"{'example' if state.dataset.source == 'example' else 'own'}:{state.dataset.name}"
    st.selectbox(
        "Graph",
        titles,
        format_func=lambda option: titles.get(option, option),
        label_visibility="collapsed",
        width=220,
        **bound("graph", shown, pick),
    )


def user_control() -> None:
    state = current()
    graph, user = state.graph, state.user
    shown = None if user is None else graph.user_ids[user]

    def pick(user_id: str | None) -> None:
        if user_id and user_id.strip() in state.graph.user_ids:
            state.select_user(state.graph.user_index(user_id))
        elif user_id:
            st.toast(f'There is no user "{safe(user_id)}" in this graph.')

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xxsmall", width="content"):
        if graph.n_users > MOST_LISTED:
            label = f"User (type any of {graph.n_users:,} ids)"
            st.text_input(label, width=190, **bound("typed_user", shown, pick))
        else:
            st.selectbox(
                "User",
                graph.user_ids.tolist(),
                filter_mode="contains",
                disabled=user is None,
                placeholder="No users yet",
                width=160,
                **bound("user", shown, pick),
            )
        if graph.n_users > 20:
            st.button(
                "Random",
                key="random_user",
                help="Pick a user at random",
                on_click=lambda: state.select_user(random.randrange(graph.n_users)),
            )


def model_control() -> None:
    state = current()
    st.selectbox(
        "Model",
        MODELS,
        format_func=lambda name: card(name).title,
        width=160,
        **bound("model", state.model, lambda name: setattr(state, "model", name)),
    )


def layers_control() -> None:
    state = current()
    why_not = card(state.model).no_layers
    shown = 0 if why_not else state.layers
    st.segmented_control(
        "Layers K" + (" does not apply" if why_not else ""),
        range(MOST_LAYERS + 1),
        required=True,
        disabled=bool(why_not),
        help=why_not or "How many times vectors pass along the edges.",
        **bound("layers", shown, lambda layers: setattr(state, "layers", layers)),
    )


def show_link(query: Mapping[str, object]) -> None:
    """This page's address with the given query, to be copied."""
    st.code(f"{st.context.url or ''}?{urlencode(query, safe=',:')}", None, wrap_lines=True)
    if not hosting.is_shared():
        st.caption(
            "It opens on any computer that runs this app at the same address. "
            "To serve a class from yours, start it with `--host 0.0.0.0`."
        )


def seed_control() -> None:
    state = current()
    st.number_input(
        "Seed",
        min_value=0,
        max_value=MOST_SEED,
        help="It fixes the split, the starting vectors and the samples.",
        **bound("seed", state.seed, lambda seed: setattr(state, "seed", seed or 0)),
    )
