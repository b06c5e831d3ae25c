"""How a file was read, and the controls that change it. Every kind of file is shown this way."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any, get_args

import streamlit as st

from explorer.formats.exports import table_bytes
from explorer.formats.options import (
    ALL_ROWS,
    NO_COLUMN,
    RULES,
    ChoiceNeeded,
    DataOptions,
    Doubt,
)
from explorer.formats.reading import Account, Reading
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.text import OPTION_LABELS, in_app_words, safe

Choose = Callable[..., None]
"""Takes new values for some of the file's own options, as keywords."""

_OPTIONS = {option.name: option for option in fields(DataOptions)}
_SUGGESTIONS = {  # anything else may be typed
    "encoding": ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac-roman", "shift_jis"),
    "separator": (",", ";", "tab", "|", "space", "::"),
    "sheet": (),
    "item_separator": (NO_COLUMN, "|", "comma", ";"),
    "fill_down": (NO_COLUMN, ALL_ROWS),
}
_OTHER_COLUMNS = {"format", "separator", "header", "sheet"}  # a change of these gives other columns
_MOST_BUTTONS = _MOST_RULE_VALUES = 12
_MOST_COLUMNS = 40


def show_trouble(kind: str, error: Exception, options: DataOptions, choose: Choose) -> None:
    """A refusal, or a question with its answers."""
    if not isinstance(error, ChoiceNeeded):
        st.error(in_app_words(error, where=""))
        return

    def answer(choice: str) -> None:
        earlier = getattr(options, error.option)
        choose(**{error.option: (*earlier, choice) if error.option in RULES else choice})

    st.warning(in_app_words(error.question, where=""), icon=":material/help:")
    with st.container(horizontal=True, vertical_alignment="bottom", key=_key(kind, "answers")):
        label, key = OPTION_LABELS[error.option], _key(kind, "answer")
        if len(error.answers) > _MOST_BUTTONS:
            control(st.selectbox, label, error.answers, key=key, value=None, on_change=answer)
        else:
            for place, choice in enumerate(error.answers):
                text = f"{label} {choice}" if error.option in RULES else f"{label}: {choice}"
                st.button(safe(text), key=f"{key}_{place}", on_click=answer, args=(choice,))
        if isinstance(error, Doubt):
            as_it_is = partial(choose, doubts="note")
            st.button("It is right as it is", key=_key(kind, "as_it_is"), on_click=as_it_is)


def show_file(reading: Reading, options: DataOptions, choose: Choose) -> None:
    """The account of its rows, its notes, its first rows, its columns' roles and its options."""
    with st.container(gap="xsmall"):  # always there, so that the controls keep their places
        if reading.account and not reading.error:
            _account(reading.kind, reading.account)
        if reading.notes:
            st.info("  \n".join(in_app_words(note, where="") for note in reading.notes))
    if reading.preview is not None:
        preview = reading.preview.iloc[:, :_MOST_COLUMNS].fillna("")
        st.dataframe(preview, height=min(150, 28 * len(preview) + 38), row_height=28)
        _roles(reading, options, choose)
    facts = [reading.choices.get("format"), reading.choices.get("encoding")]
    if separator := reading.choices.get("separator"):
        facts.append(f"separated by “{separator}”")
    title = (
        f"Reading options ({', '.join(filter(None, facts))})" if any(facts) else "Reading options"
    )
    is_stuck = reading.preview is None and not isinstance(reading.error, ChoiceNeeded)
    with (
        st.expander(safe(title), expanded=is_stuck, key=_key(reading.kind, "layout")),
        st.container(horizontal=True, gap="xsmall"),
    ):
        _options(reading, options, choose)


def _account(kind: str, account: Account) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(key=_key(kind, "account"), gap=None):
            st.markdown(safe(account))
            for line in filter(None, (account.reasons, *account.steps)):
                st.caption(in_app_words(line, where=""))
        if not account.rows_dropped:
            return
        with st.popover("Dropped rows", key=_key(kind, "dropped")):
            rows = account.examples().iloc[:, :_MOST_COLUMNS].astype("str").fillna("")
            st.dataframe(rows, hide_index=True, row_height=28, width=660)
            st.download_button(
                f"Download all {len(account.dropped):,}",
                lambda: table_bytes(account.dropped),
                "dropped-rows.csv",
                "text/csv",
                key=_key(kind, "dropped_rows"),
                on_click="ignore",
                icon=":material/download:",
            )


def _roles(reading: Reading, options: DataOptions, choose: Choose) -> None:
    roles = [f"{role}_column" for role in reading.declared.roles]
    now = options.changed() | reading.choices
    now |= {role: name for role, name in options.changed().items() if name in reading.columns}

    def pick(role: str, name: str) -> None:
        """A column has one role, so the role that had it gets the one that is given up."""
        holders = [other for other in roles if other != role and now.get(other) == name]
        given_up = now.get(role, NO_COLUMN) if role in roles[:2] else NO_COLUMN
        swaps = {other: given_up if other in roles[:2] else NO_COLUMN for other in holders}
        choose(**({} if name == NO_COLUMN else swaps), **{role: name})

    with st.container(horizontal=True, gap="xsmall"):
        for role in roles:
            control(
                st.selectbox,
                OPTION_LABELS[role],
                list(dict.fromkeys([NO_COLUMN, *reading.columns, now.get(role, NO_COLUMN)])),
                key=_key(reading.kind, role),
                value=now.get(role, NO_COLUMN),
                on_change=partial(pick, role),
                width=122,
            )


def _options(reading: Reading, options: DataOptions, choose: Choose) -> None:
    def pick(name: str, choice: object) -> None:
        choices = {name: _OPTIONS[name].default if choice == "auto" else choice}
        if name in _OTHER_COLUMNS:
            about_columns = ("fill_down", *RULES)
            stale = [each for each in options.changed() if each.endswith("_column")]
            choices |= dict.fromkeys(stale + [e for e in about_columns if getattr(options, e)])
        choose(**choices)

    for name, option in _OPTIONS.items():
        if name not in reading.declared.options or name.endswith("_column"):
            continue
        value: Any = getattr(options, name) or "auto"
        looks: dict[str, Any] = {
            "accept_new_options": name in (*_SUGGESTIONS, *RULES),
            "width": 164,
        }
        if name in RULES:
            value = list(getattr(options, name))
            offered = [*value, *_likely_rules(reading), NO_COLUMN]
            looks |= {"placeholder": "column=value", "width": 336}
        elif name in _SUGGESTIONS:
            offered = ["auto", *_SUGGESTIONS[name], value]
        else:
            offered = list(get_args(option.type))
        widget: Any = st.multiselect if name in RULES else st.selectbox
        control(
            widget,
            OPTION_LABELS[name],
            list(dict.fromkeys(offered)),
            key=_key(reading.kind, name),
            value=value,
            on_change=partial(pick, name),
            help=in_app_words(option.metadata["help"].replace("DATA", "the file"), where=""),
            **looks,
        )


def _likely_rules(reading: Reading) -> list[str]:
    """Such as "event=view", for each column of few values."""
    columns = [] if reading.preview is None else reading.preview.iloc[:, :_MOST_COLUMNS].items()
    values = {name: sorted(column.dropna().unique()) for name, column in columns}
    few = {name: seen for name, seen in values.items() if len(seen) <= _MOST_RULE_VALUES}
    return [f"{name}={value}" for name, seen in few.items() for value in seen]


def _key(kind: str, name: str) -> str:
    return name if kind == "data" else f"{kind}_{name}"
