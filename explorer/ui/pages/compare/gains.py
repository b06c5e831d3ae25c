"""Who gains: the users by name, and groups of users and items."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from explorer.comparison.comparison import Comparison
from explorer.comparison.figures import GROUPS_MEANING, gains_figure, gains_height
from explorer.comparison.gains import breakdowns, relations_of
from explorer.comparison.people import missed_table, tally_sentence, user_table
from explorer.comparison.results import Result, Row, fair_cut_off
from explorer.comparison.verdict import matches
from explorer.formats.exports import table_bytes
from explorer.ui.pages.compare.lineup import Lineup
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.text import safe

PRESETS = {
    "gain": "Largest gain",
    "loss": "Largest loss",
    "none": "No hit at any depth",
    "missed": "Items most missed",
}
MOST_ROWS = 10_000
_COLUMNS = {
    "user": ("User", None),
    "history": ("History", "The user's items before the test."),
    "test_items": ("Held out", "The user's test items."),
    "gain": ("Gain", "In hits, with the first seed."),
    "mean_gain": ("All seeds", "The mean gain over the seeds, in which there is less luck."),
    "item": ("Item", None),
    "known_users": ("Users", "Those who had the item before the test."),
    "test_users": ("Held out for", "The users who have it as a test item."),
    "missed": ("Missed for", "Those of them to whom no depth offers it."),
}
_FORMATS = {"gain": "%+d", "mean_gain": "%+.1f"}


def show(lineup: Lineup) -> None:
    comparison = lineup.comparison
    assert comparison
    people, groups = st.columns([6, 5], gap="large")
    with people, st.container(gap="xsmall"):
        result, base = _chosen_pair(comparison)
        n = fair_cut_off(comparison.sweep.at[0], result, base)
        st.container(key="tally").markdown(safe(tally_sentence(result, base, n)))
        _people(comparison, result, base, n)
    with groups, st.container(gap="xxsmall", key="gains_groups"):
        for number, each in enumerate(breakdowns(result, base, n)):
            st.markdown(f"**{each.title}.** {safe(each.sentence)}")
            looks: dict[str, Any] = {"height": gains_height(each), "description": each.title}
            chart(gains_figure(each), key=f"gains_chart_{number}", **looks)
        st.caption(GROUPS_MEANING)


def _chosen_pair(comparison: Comparison) -> tuple[Result, Row]:
    state, depths = current(), comparison.depths
    found = [
        *matches(comparison),
        *((depths[layers], depths[0]) for layers in (comparison.best_depth, *depths) if layers),
        *((each.result, each.base) for each in relations_of(comparison)),
    ]
    pairs = {f"{result.title} over {base.title}": (result, base) for result, base in found}
    chosen = state.choice("runs.gains", pairs)
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.select(
            "Gain of",
            {title: title for title in pairs},
            key="gains",
            value=chosen,
            on_change=partial(state.choose, "runs.gains"),
            label_visibility="collapsed",
        )
        st.button(
            "Show on the map",
            key="gains_map",
            on_click=partial(_open_depths, comparison, pairs[chosen][0], colour="gain"),
        )
        st.download_button(
            "CSV",
            lambda: table_bytes(user_table(comparison, *pairs[chosen])),
            "users.csv",
            icon=":material/download:",
            on_click="ignore",
            key="gains_csv",
        )
    return pairs[chosen]


def _people(comparison: Comparison, result: Row, base: Row, n: int) -> None:
    preset = controls.switch("Who", "who", PRESETS, label_visibility="collapsed")
    table = _preset_table(preset, comparison, result, base)
    key, of_items = f"gains_table_{preset}", preset == "missed"

    def open_row() -> None:
        state = current()
        for place, _ in st.session_state[key].selection.cells:
            if (user := table["user"].iloc[place]) not in state.graph.user_ids:
                st.toast(f'User "{safe(user)}" is only in the test file, and has no history.')
                return
            state.select_user(state.graph.user_index(user))
            state.select_item(int(table.index[place]) if of_items else None)
            _open_depths(comparison, result)

    columns: dict[Any, Any] = {name: _column(name, n) for name in table}
    st.dataframe(
        table.head(MOST_ROWS),
        hide_index=True,
        column_config=columns | ({"user": None} if of_items else {}),
        height=346,
        row_height=28,
        key=key,
        on_select=open_row,
        selection_mode="single-cell",
    )
    what, opens = ("items", "a user who misses it") if of_items else ("users", "their lists")
    shown = f"The first {MOST_ROWS:,} of " if len(table) > MOST_ROWS else ""
    st.caption(f"{shown}{len(table):,} {what}. Click one to open {opens}.")


def _preset_table(preset: str, comparison: Comparison, result: Row, base: Row) -> pd.DataFrame:
    if preset == "missed":
        return missed_table(comparison)
    table = user_table(comparison, result, base)
    if preset == "none":
        hits = table[[f"hits_k{layers}" for layers in comparison.depths]].sum(axis=1)
        return table[hits == 0].sort_values("test_items", ascending=False, kind="stable")
    chosen = table[table["gain"] > 0 if preset == "gain" else table["gain"] < 0]
    # The mean comes first, or the top of the table would be whoever was luckiest with one seed.
    return chosen.sort_values(["mean_gain", "gain"], ascending=preset == "loss")


def _column(name: str, n: int) -> Any:
    if name not in _COLUMNS:
        title = name.removeprefix("hits_")
        title = f"K={title[1:]}" if title[1:].isdigit() else title
        return st.column_config.Column(title, help=f"Held-out items in the user's top {n}.")
    title, meaning = _COLUMNS[name]
    if name in _FORMATS:
        return st.column_config.NumberColumn(title, help=meaning, format=_FORMATS[name])
    return st.column_config.Column(title, help=meaning)


def _open_depths(comparison: Comparison, result: Row, colour: str | None = None) -> None:
    state = current()
    if colour:
        state.choose("colour", colour)
    layers = next((k for k, row in comparison.depths.items() if row is result), None)
    state.layers = layers or state.layers
    state.choose("runs.picked", "yes" if layers else None)
    state.choose("runs.replay", None)
    state.choose("runs.beside", None if layers else result.title)
    state.choose("compare", "depths")
