"""The folded-away settings: the recipe, the seed, the device, and any value of the recipe's."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from explorer.errors import InputError
from explorer.kernels.devices import choose_device
from explorer.recommenders.registry import card
from explorer.training.recipes import default_recipe, settings_for
from explorer.ui.plan import Plan, standard_plan
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import safe

OF_THE_PLAN = ("recipe", "device", "published_test")
ELSEWHERE = ("model", "layers", "seed")
COMMON = ("steps", "learning_rate", "dimensions", "penalty", "negatives", "sampler")


def chosen_plan() -> Plan:
    chosen = dict(_choices())
    own = {name: chosen.pop(name) for name in OF_THE_PLAN if name in chosen}
    return replace(standard_plan(), settings=chosen, **own)


def settings_popover(plan: Plan) -> None:
    popover = st.popover(
        "Settings", icon=":material/tune:", key="train_settings", on_change="rerun"
    )
    if _choices():
        st.caption(f"{len(_choices())} changed", width="content")
    if not popover.open:
        return
    with popover, st.container(width=520):
        usual = settings_for(plan.dataset.graph, plan.model, plan.recipe, layers=plan.layers)
        fields = {n: f for n, f in type(usual).model_fields.items() if n not in ELSEWHERE}
        with st.grid(2):
            _select("recipe", list(card(plan.model).recipes), default_recipe(plan.model))
            controls.seed_control()
            if choose_device().type != "cpu":
                _select("device", ["auto", "cpu"], "auto")
            for name in COMMON:
                if name in fields:
                    _field(name, fields.pop(name), getattr(usual, name))
        if plan.dataset.test:
            choose = partial(_choose, "published_test", True)
            st.checkbox(
                "Train on all edges, and score on the published test part",
                **controls.bound("setting_published_test", plan.published_test, choose),
            )
        if fields:
            with st.expander("More"), st.grid(2):
                for name, field in fields.items():
                    _field(name, field, getattr(usual, name))
        st.button("Back to the defaults", disabled=not _choices(), on_click=_choices().clear)


def _choices() -> dict[str, Any]:
    """What differs from the defaults, for the current model."""
    state = current()
    return state.store.kept.setdefault("train settings", {}).setdefault(state.model, {})


def _field(name: str, field: FieldInfo, usual: Any) -> None:
    label, value = name.replace("_", " ").capitalize(), _choices().get(name, usual)
    bound = partial(controls.bound, f"setting_{name}", on_change=partial(_choose, name, usual))
    if get_origin(field.annotation) is Literal:
        _select(name, list(get_args(field.annotation)), usual, field.description)
    elif isinstance(usual, bool):
        st.checkbox(label, help=field.description, **bound(value))
    elif isinstance(usual, int):
        st.number_input(label, step=1, help=field.description, **bound(value))
    elif isinstance(usual, float):
        step = usual / 2 or 0.001
        st.number_input(label, step=step, format="%g", help=field.description, **bound(value))


def _select(name: str, options: list[str], usual: str, description: str | None = None) -> None:
    value, choose = _choices().get(name, usual), partial(_choose, name, usual)
    label = name.replace("_", " ").capitalize()
    st.selectbox(
        label, options, help=description, **controls.bound(f"setting_{name}", value, choose)
    )


def _choose(name: str, usual: Any, value: Any) -> None:
    """Keep a choice, unless the settings would then be refused."""
    choices = _choices()
    before = dict(choices)
    choices[name] = value
    if value is None or value == usual:
        del choices[name]
    plan = chosen_plan()
    try:
        settings_for(plan.dataset.graph, plan.model, plan.recipe, **plan.settings)
    except InputError as error:
        choices.clear()
        choices.update(before)
        st.toast(safe(error))
