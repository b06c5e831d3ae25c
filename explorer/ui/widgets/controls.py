"""The controls that pages share. Each shows the selection, and writes its changes there."""

import random
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import date
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from explorer.errors import InputError
from explorer.formats.files import File
from explorer.graph.events import date_text
from explorer.graph.examples import EXAMPLES
from explorer.graph.graph import Graph
from explorer.recommenders.base import why_unsuited
from explorer.recommenders.registry import MODELS, applies, card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui.state import MOST_SEED, current
from explorer.ui.uploads import REFUSAL
from explorer.ui.widgets.text import refusing, safe

MOST_LISTED = 5000  # options in a select box: a longer list would slow every click
_WITH_A_DEFAULT = ("segmented_control", "pills", "multiselect")


def control(
    widget: Callable[..., Any],
    label: str,
    *options: Any,
    key: str,
    value: Any,
    on_change: Callable[[Any], object],
    **looks: Any,
) -> None:
    """Draw a Streamlit input that shows `value`, and hands a new choice to `on_change`.

    The widget keeps no value of its own. `on_change` runs before the rerun, and what it raises
    becomes a message. The other arguments are passed on to `widget`, such as `st.selectbox`.
    """
    session, offered = st.session_state, list(options[0]) if options else None
    is_offered = offered is not None and not isinstance(value, list) and value in offered
    _send(key, value, looks.get("format_func", str)(value) if is_offered else None)

    @refusing()
    def hear() -> None:
        chosen = session[key]
        is_known = offered is None or looks.get("accept_new_options") or chosen is None
        several = chosen if isinstance(chosen, list) else [chosen]
        is_valid = is_known or all(each in (offered or ()) for each in several)
        if is_valid and chosen not in _outdated(key):
            on_change(chosen)

    # An input that the browser mounts late, or on a new page, starts from its default.
    if widget.__name__ in ("selectbox", "radio"):
        looks["index"] = offered.index(value) if offered and is_offered else None
    else:
        looks["default" if widget.__name__ in _WITH_A_DEFAULT else "value"] = value
    widget(label, *([] if offered is None else [offered]), key=key, on_change=hear, **looks)


def _send(key: str, value: Any, label: str | None) -> None:
    """Overrule the browser's value if it differs. Always doing so would wipe out what is typed."""
    session = st.session_state
    sent = session.setdefault("controls_sent", {})
    last_value, last_label = sent.get(key, (value, label))
    held = session.get(key, last_value)  # `st.switch_page` drops it, though the browser keeps it
    sent[key] = value, label
    # A select box holds a label, so it must also hear of a new label for the same value.
    if held != value or (last_value == value and last_label != label):
        replaced = [(session.get("run", 0), key, old) for old in (held, last_value)]
        session.replaced = [*session.get("replaced", []), *replaced]
        session[key] = value
    elif _outdated(key):
        session[key] = value  # again, until the browser has drawn it


def _outdated(key: str) -> list[Any]:
    """Values that were overruled in runs that the browser has yet to draw. It may repeat them."""
    return [old for _, of, old in _replaced_unseen() if of == key]


def _replaced_unseen() -> list[tuple[int, str, Any]]:
    seen = int(st.session_state.get("run_seen") or 0)
    return [each for each in st.session_state.get("replaced", []) if each[0] > seen]


def begin_run() -> None:
    st.session_state.run = st.session_state.get("run", 0) + 1
    st.session_state.replaced = _replaced_unseen()


def end_run() -> None:
    """Draw a hidden box, through which each request tells which run the browser last drew."""
    run = st.session_state.run_seen = str(st.session_state.run)
    st.text_input("Run", run, key="run_seen")


def select(label: str, options: Mapping[Any, str], **rest: Any) -> None:
    """A select box, given each option's label. Equal labels are numbered, as Streamlit needs."""
    labels, seen = {}, Counter[str]()
    for option, text in options.items():
        seen[text] += 1
        labels[option] = text if seen[text] == 1 else f"{text} #{seen[text]}"
    control(st.selectbox, label, labels, format_func=lambda key: labels.get(key, ""), **rest)


def day_control(label: str, graph: Graph, value: date | None, **rest: Any) -> None:
    """A day within the graph's times. In `help`, {first} and {last} are their ends."""
    first, last = (date.fromisoformat(date_text(time)[:10]) for time in graph.time_span)
    rest["help"] = rest["help"].format(first=first, last=last)
    rest |= {"min_value": min(first, value or first), "max_value": max(last, value or last)}
    control(st.date_input, label, value=value, format="YYYY-MM-DD", **rest)


def switch(
    label: str,
    name: str,
    options: Mapping[str, str],
    default: str | None = None,
    *,
    key: str | None = None,
    on_change: Callable[[str], None] | None = None,
    **looks: Any,
) -> str:
    """A row of buttons for the selection's choice of this name. Returns that choice."""
    state = current()
    value = state.choice(name, options, default)
    control(
        st.segmented_control,
        label,
        options,
        key=key or name,
        value=value,
        on_change=on_change or partial(state.choose, name),
        format_func=lambda option: options.get(option, ""),
        required=True,
        **looks,
    )
    return value


def uploader(label: str, key: str, on_upload: Callable[[File], object], **looks: Any) -> None:
    """A box that passes a file on and then empties, so it never names a file that is not in use."""
    turns = st.session_state.setdefault("upload_turns", Counter())
    inner = f"{key}_{turns[key]}"

    @refusing()
    def hear() -> None:
        if isinstance(upload := st.session_state[inner], UploadedFile):
            turns[key] += 1
            run = get_script_run_ctx()
            if run and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
                # Or else Streamlit would hold it until the tab closes.
                run.uploaded_file_mgr.remove_file(run.session_id, upload.file_id)
            if upload.type == REFUSAL:
                raise InputError(upload.getvalue().decode())
            on_upload(File(upload.name, upload.getvalue()))

    with st.container(key=key):
        st.file_uploader(label, key=inner, on_change=hear, **looks)


def row(key: str | None = None) -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom", key=key)


def graph_picker() -> None:
    state = current()
    titles = {graph.id: graph.name for graph in state.workspace.graphs()}
    titles |= {name: example.title for name, example in EXAMPLES.items()}

    def pick(id: str) -> None:
        if dataset := state.workspace.dataset(id):
            state.use(dataset)

    select(
        "Graph",
        titles,
        key="graph",
        value=state.dataset.id,
        on_change=pick,
        label_visibility="collapsed",
        width=220,
    )


def user_control(allow_you: bool = False) -> None:
    """With `allow_you`, the box is empty while You are the subject."""
    state = current()
    graph, user = state.graph, state.user
    is_you = allow_you and state.is_you
    shown = None if user is None or is_you else graph.user_ids[user]
    key, empty = ("user_for_you", "You") if is_you else ("user", "No user")

    def pick(user_id: str | None) -> None:
        if user_id and user_id != shown:
            state.select_user(state.graph.user_index(user_id))

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xxsmall", width="content"):
        box = partial(control, on_change=pick, placeholder=empty, disabled=user is None)
        if graph.n_users > MOST_LISTED:
            label = f"User (type any of {graph.n_users:,} ids)"
            box(st.text_input, label, key=f"typed_{key}", value=shown or "", width=190)
        else:
            ids = graph.user_ids.tolist()
            box(st.selectbox, "User", ids, key=key, value=shown, filter_mode="contains", width=160)
        if graph.n_users > 20:
            st.button(
                "Random",
                key="random_user",
                help="Pick a user at random",
                on_click=lambda: state.select_user(random.randrange(graph.n_users)),
            )


def model_control() -> None:
    state = current()
    # A select box cannot disable one option, so the reasons go in its help.
    reasons = [why_unsuited(kind, state.graph) for kind in MODELS.values()]
    select(
        "Model",
        {
            name: card(name).title
            for name in MODELS
            if name == state.model or applies(name, state.graph)
        },
        key="model",
        value=state.model,
        on_change=lambda name: setattr(state, "model", name),
        help="\n\n".join(map(safe, filter(None, reasons))) or None,
        width=160,
    )


def layers_control() -> None:
    state = current()
    why_not = card(state.model).no_layers
    control(
        st.segmented_control,
        "Layers K" + (" does not apply" if why_not else ""),
        range(MOST_LAYERS + 1),
        key="layers",
        value=0 if why_not else state.layers,
        on_change=lambda layers: setattr(state, "layers", layers),
        required=True,
        disabled=bool(why_not),
        help=why_not or "How many times vectors pass along the edges.",
    )


def seed_control() -> None:
    state = current()
    control(
        st.number_input,
        "Seed",
        key="seed",
        value=state.seed,
        on_change=lambda seed: setattr(state, "seed", seed or 0),
        min_value=0,
        max_value=MOST_SEED,
        help="It fixes the split, the starting vectors and the samples.",
    )
