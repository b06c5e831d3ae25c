"""The folded-away settings: the recipe, the seed, the device, and any value of the recipe's.

They are keys of the selection, such as `set.lightgcn.steps`.
"""

import json
from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from explorer.errors import InputError
from explorer.kernels.devices import choose_device
from explorer.recommenders.registry import card
from explorer.recommenders.settings import Settings
from explorer.training.recipes import default_recipe, settings_for
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.workspace.plan import Plan

OF_THE_PLAN = {"recipe": str, "device": str, "published_test": bool}
ELSEWHERE = ("model", "layers", "seed", "choose")
COMMON = ("steps", "learning_rate", "dimensions", "penalty", "negatives", "sampler")
DEVICES = ("auto", "cpu")


def chosen_plan() -> Plan:
    """The plan that the controls describe. Invalid settings in a link are dropped."""
    try:
        return _plan(_choices())
    except InputError:
        _keep({})
        return current().plan()


def select_plan(plan: Plan) -> None:
    """Set the controls to this plan."""
    state = current()
    now = state.workspace.dataset(plan.dataset.id)
    as_it_was = replace(plan.dataset, id="", origin=None)
    state.use(now if now and now.key == plan.dataset.key else as_it_was)
    state.model, state.seed = plan.model, plan.seed
    if not card(plan.model).no_layers:
        state.layers = plan.layers
    usual = state.plan()
    own = {n: getattr(plan, n) for n in OF_THE_PLAN if getattr(plan, n) != getattr(usual, n)}
    _keep(plan.settings | own)


def settings_popover(plan: Plan) -> None:
    popover = st.popover(
        "Settings", icon=":material/tune:", key="train_settings", on_change="rerun"
    )
    if changes := len(_choices()) + bool(plan.seed):
        st.container(key="settings_changed", width="content").caption(f"{changes} changed")
    if not popover.open:
        return
    with popover, st.container(width=520):
        usual = plan.usual()
        fields = {n: f for n, f in type(usual).model_fields.items() if n not in ELSEWHERE}
        with st.grid(2):
            recipes = list(card(plan.model).recipes)
            _control(st.selectbox, "recipe", default_recipe(plan.model), options=recipes)
            controls.seed_control()
            if choose_device().type != "cpu":
                _control(st.selectbox, "device", "auto", options=list(DEVICES))
            for name in COMMON:
                if name in fields:
                    _field(name, fields.pop(name), usual)
        if plan.dataset.test:
            label = "Train on all edges, and score on the published test part"
            _control(st.checkbox, "published_test", True, label)
        if fields:
            with st.expander("More"), st.grid(2):
                for name, field in fields.items():
                    _field(name, field, usual)
        st.button("Back to the defaults", disabled=not changes, on_click=_back_to_defaults)


def _plan(choices: dict[str, Any]) -> Plan:
    settings = {name: value for name, value in choices.items() if name not in OF_THE_PLAN}
    own = {name: value for name, value in choices.items() if name in OF_THE_PLAN}
    if (
        any(not isinstance(value, OF_THE_PLAN[name]) for name, value in own.items())
        or own.get("device", "auto") not in DEVICES
        or settings.keys() & {*ELSEWHERE, "graph"}
    ):
        raise InputError("These are not settings.")
    plan = replace(current().plan(), settings=settings, **own)
    if choices:
        settings_for(plan.dataset.graph, plan.model, plan.recipe, layers=plan.layers, **settings)
    return plan


def _prefix() -> str:
    return f"set.{current().model}."


def _choices() -> dict[str, Any]:
    """What differs from the defaults, for the current model."""
    prefix, link = _prefix(), current().link
    return {key[len(prefix) :]: _read(text) for key, text in link.items() if key.startswith(prefix)}


def _read(text: str) -> Any:
    try:
        value = json.loads(text)
    except ValueError:
        return text
    return value if isinstance(value, int | float) else text


def _keep(choices: dict[str, Any]) -> None:
    state = current()
    for name in {**_choices(), **choices}:
        value = choices.get(name)
        state.choose(_prefix() + name, json.dumps(value) if isinstance(value, bool) else value)


def _back_to_defaults() -> None:
    _keep({})
    current().seed = 0


def _field(name: str, field: FieldInfo, recipe: Settings) -> None:
    """The control for one setting. One that will be tuned is empty, unless a value is given."""
    usual, is_tuned = getattr(recipe, name), name in recipe.choose
    control = partial(
        _control, name=name, usual=None if is_tuned else usual, help=field.description
    )
    if is_tuned:
        control = partial(control, placeholder="Chosen on validation edges")
    if get_origin(field.annotation) is Literal:
        control(st.selectbox, options=list(get_args(field.annotation)))
    elif isinstance(usual, bool) and is_tuned:
        control(st.selectbox, options=[True, False])
    elif isinstance(usual, bool):
        control(st.checkbox)
    elif isinstance(usual, int):
        control(st.number_input, step=1)
    elif isinstance(usual, float):
        control(st.number_input, step=usual / 2 or 0.001, format="%g")


def _control(
    widget: Any, name: str, usual: Any, label: str = "", options: list | None = None, **looks: Any
) -> None:
    value = _choices().get(name, usual)
    is_float = isinstance(looks.get("step"), float) and value is not None
    controls.control(
        widget,
        label or name.replace("_", " ").capitalize(),
        *([options] if options else []),
        key=f"setting_{name}",
        value=float(value) if is_float else value,
        on_change=partial(_choose, name, usual),
        **looks,
    )


def _choose(name: str, usual: Any, value: Any) -> None:
    """Keep a choice, unless the settings would then be refused."""
    choices = _choices() | {name: value}
    if value is None or value == usual:
        del choices[name]
    _plan(choices)
    _keep(choices)
