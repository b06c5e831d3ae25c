"""The preview, and the controls for how a file is read, filtered and split."""

from collections.abc import Iterable
from dataclasses import fields
from functools import partial
from typing import Any, get_args

import streamlit as st

from explorer.datasets.portrait import SPLIT_NAMES
from explorer.formats.delimited import SEPARATORS
from explorer.formats.links import tag_sources
from explorer.formats.options import (
    ALL_ROWS,
    NO_COLUMN,
    ROLES,
    RULES,
    ChoiceNeeded,
    DataOptions,
    Doubt,
)
from explorer.formats.reshape import MARKS
from explorer.graph.split_kinds import chosen_day
from explorer.ui.pages.data.draft import change
from explorer.ui.state import current
from explorer.ui.widgets.controls import control, day_control, select
from explorer.ui.widgets.text import OPTION_LABELS, in_app_words, safe
from explorer.workspace.reading import Draft

_OPTIONS = {option.name: option for option in fields(DataOptions)}
_ENCODINGS = (
    "utf-8",
    "utf-16",
    "utf-16-le",
    "cp1252",
    "cp1250",
    "cp1251",
    "mac-roman",
    "shift_jis",
)
_BOX_WIDTH = 164
_MOST_BUTTONS = 12
_MOST_PREVIEW_COLUMNS = 40


def on_page(message: object) -> str:
    return in_app_words(message, where="")


def show_trouble(draft: Draft) -> None:
    error, kept = draft.error, f"Your graph is still {safe(current().dataset.title)}."
    if isinstance(error, ChoiceNeeded):
        st.warning(on_page(error.question), icon=":material/help:")

        def answer(choice: str) -> None:
            earlier = getattr(draft.origin.options, error.option)
            change(**{error.option: (*earlier, choice) if error.option in RULES else choice})

        if len(error.answers) > _MOST_BUTTONS:
            control(
                st.selectbox,
                OPTION_LABELS[error.option],
                error.answers,
                key="answer",
                value=None,
                on_change=answer,
            )
        with st.container(horizontal=True, key="answers"):
            for place, choice in enumerate(error.answers * (len(error.answers) <= _MOST_BUTTONS)):
                label = f"Drop rows with {choice}" if error.option == "drop" else choice
                st.button(safe(label), key=f"answer_{place}", on_click=answer, args=(choice,))
            if isinstance(error, Doubt):
                as_it_is = partial(change, doubts="note")
                st.button("It is right as it is", key="as_it_is", on_click=as_it_is)
    elif error:
        st.error(f"{on_page(error)} {kept}")


def show_choices(draft: Draft) -> None:
    if draft.preview is not None:
        preview = draft.preview.iloc[:, :_MOST_PREVIEW_COLUMNS].fillna("")
        st.dataframe(preview, height=min(150, 28 * len(preview) + 38), row_height=28, key="preview")
        _columns(draft, list(draft.preview.columns))
    facts = [draft.choices.get("format"), draft.choices.get("encoding")]
    if separator := draft.choices.get("separator"):
        facts.append(f"separated by “{separator}”")
    title = "Reading options" + f" ({', '.join(filter(None, facts))})" * any(facts)
    is_stuck = draft.preview is None and not isinstance(draft.error, ChoiceNeeded)
    with (
        st.expander(safe(title), expanded=is_stuck, key="layout"),
        st.container(horizontal=True, gap="xsmall"),
    ):
        _layout(draft)
        if draft.preview is not None:
            _operations(draft, list(draft.preview.columns))
    if "user_column" in draft.choices:
        with st.container(horizontal=True):
            _split(draft)
            _fewest_edges(draft)
            if len(draft.ratings) > 1:
                _lowest_rating(draft)


def _columns(draft: Draft, names: list[str]) -> None:
    now = draft.choices | draft.origin.options.changed()

    def pick(option: str, name: str) -> None:
        """A column has one role, so the role that had it gets the one that is given up."""
        both = {"user_column": "item_column", "item_column": "user_column"}
        swap = {both[option]: now.get(option)} if now.get(both.get(option, "")) == name else {}
        no_ratings = {"min_rating": None} if option == "rating_column" else {}
        no_times = {"split": "auto"} if option == "time_column" and name == NO_COLUMN else {}
        change(**{option: name}, **swap, **no_ratings, **no_times)

    with st.container(horizontal=True, gap="xsmall"):
        for role in ROLES:
            option, required = f"{role}_column", role in ("user", "item")
            of_items = list(draft.item_columns) if role in ("title", "category") else []
            offered = list(dict.fromkeys([*([] if required else [NO_COLUMN]), *of_items, *names]))
            shown = (
                now.get(option) if now.get(option) in offered else None if required else NO_COLUMN
            )
            control(
                st.selectbox,
                OPTION_LABELS[option] + " (item table)" * bool(of_items and role == "title"),
                offered,
                key=option,
                value=shown,
                on_change=partial(pick, option),
                placeholder="Choose",
                width=122,
            )
        chosen = draft.origin.options.tags_from
        columns = tag_sources(draft.loaded.graph) if draft.loaded else []
        if columns or chosen:
            control(
                st.selectbox,
                OPTION_LABELS["tags_from"],
                list(dict.fromkeys([NO_COLUMN, *columns, chosen or NO_COLUMN])),
                key="tags_from",
                value=chosen or NO_COLUMN,
                on_change=lambda name: change(tags_from=None if name == NO_COLUMN else name),
                help="Its values become tags: nodes through which items pass messages.",
                width=122,
            )


def _layout(draft: Draft) -> None:
    offers: dict[str, Any] = {
        option: get_args(_OPTIONS[option].type)
        for option in ("format", "header", "date_order", "decimal")
    }
    offers |= {"encoding": ("auto", *_ENCODINGS), "separator": ("auto", *SEPARATORS)}
    if draft.item_columns:
        offers["items_id_column"] = ("auto", *draft.item_columns)
    for option, offered in offers.items():
        _option_box(option, offered, getattr(draft.origin.options, option) or "auto")
    control(
        st.text_input,
        "Sheet",
        key="sheet",
        value=draft.origin.options.sheet or "",
        on_change=lambda name: _pick("sheet", name or "auto"),
        placeholder="auto",
        help=_OPTIONS["sheet"].metadata["help"],
        width=_BOX_WIDTH,
    )


def _operations(draft: Draft, names: list[str]) -> None:
    options = draft.origin.options
    for option, offered in (
        ("item_separator", ["auto", NO_COLUMN, *MARKS]),
        ("fill_down", ["auto", NO_COLUMN, ALL_ROWS, *names[:_MOST_PREVIEW_COLUMNS]]),
        ("doubts", ["ask", "note"]),
    ):
        _option_box(option, offered, getattr(options, option) or draft.choices.get(option, "auto"))
    for option in RULES:
        rules = list(getattr(options, option))
        control(
            st.multiselect,
            OPTION_LABELS[option],
            list(dict.fromkeys([*rules, *draft.rules, *[NO_COLUMN] * (option == "drop")])),
            key=option,
            value=rules,
            on_change=partial(_pick, option),
            accept_new_options=True,
            placeholder="column=value",
            help=_OPTIONS[option].metadata["help"],
            width=2 * _BOX_WIDTH + 8,
        )


def _option_box(option: str, offered: Iterable[str], shown: str) -> None:
    control(
        st.selectbox,
        OPTION_LABELS[option],
        list(dict.fromkeys([*offered, shown])),
        key=option,
        value=shown,
        on_change=partial(_pick, option),
        accept_new_options=option in ("encoding", "separator", "item_separator"),
        help=_OPTIONS[option].metadata["help"].replace("DATA", "the file"),
        width=_BOX_WIDTH,
    )


def _pick(option: str, choice: object) -> None:
    change(**{option: _OPTIONS[option].default if choice == "auto" else choice})


def _lowest_rating(draft: Draft) -> None:
    levels, rows = list(draft.ratings), list(draft.ratings.values())
    chosen = draft.origin.options.min_rating
    labels = {
        level: f"{level:g} ({sum(rows[place:]) / sum(rows):.0%} of rows)"
        for place, level in enumerate(levels)
    }
    select(
        OPTION_LABELS["min_rating"],
        labels,
        key="min_rating",
        value=chosen if chosen in levels else levels[0],
        on_change=lambda level: change(min_rating=None if level == levels[0] else level),
        help="An edge means “liked”, so low ratings are often better left out.",
        width=190,
    )


def _fewest_edges(draft: Draft) -> None:
    control(
        st.number_input,
        "Fewest edges per node",
        key="min_degree",
        value=draft.origin.options.min_degree,
        on_change=lambda n: change(min_degree=n or 0),
        min_value=0,
        help="Users and items with fewer are removed, until the rest all have enough (a k-core).",
        width=190,
    )


def _split(draft: Draft) -> None:
    usual = draft.usual_split
    if draft.loaded and draft.loaded.test:
        kinds, why = ["published"], "This graph comes with its own test edges."
    elif "time_column" not in draft.choices:
        kinds, why = ["random"], "Any other split needs a time column."
    else:
        kinds = ["date", "time", "random"]
        why = "A per-user split lets the model see other users' futures; one date does not."

    def pick(kind: str) -> None:
        """Runs belong to the split as it was asked for, so the usual one is asked for one way."""
        change(split="auto" if kind == usual else kind)

    day = chosen_day(asked := draft.origin.options.split)
    shown = "date" if day else usual if asked == "auto" else asked
    select(
        "Hold out for testing",
        {kind: SPLIT_NAMES[kind].capitalize() for kind in kinds},
        key="split",
        value=shown if shown in kinds else kinds[0] if len(kinds) == 1 else None,
        on_change=pick,
        disabled=len(kinds) == 1,
        help=why,
        width=240,
    )
    if shown == "date" and draft.loaded and draft.loaded.graph.dated:
        day_control(
            "Test from",
            draft.loaded.graph,
            day,
            key="split_day",
            on_change=lambda new: pick(str(new or "date")),
            help="Left empty, the newest tenth of the edges is tested. To test the lists that you "
            "serve today, give the day on which they were made.",
            width=170,
        )
