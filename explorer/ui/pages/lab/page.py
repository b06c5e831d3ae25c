"""The Lab page's script, which Streamlit executes on every rerun."""

from pathlib import Path

import streamlit as st

from explorer.ui.pages.lab import choices
from explorer.ui.pages.lab.board_cards import BOARDS
from explorer.ui.pages.lab.card import show_card
from explorer.ui.pages.lab.exercise_cards import EXERCISES
from explorer.ui.pages.lab.homework_card import HOMEWORK
from explorer.ui.pages.lab.loop_card import LOOP
from explorer.ui.pages.lab.mistake_cards import MISTAKE_CARDS
from explorer.ui.state import current
from explorer.ui.widgets.components import source
from explorer.ui.widgets.text import showing_errors

SECTIONS = {
    "Simulate": {"loop": LOOP},
    "Break it on purpose": MISTAKE_CARDS,
    "See how it works": BOARDS,
    "Work it out by hand": EXERCISES | {"homework": HOMEWORK},
}
CARDS = {name: card for cards in SECTIONS.values() for name, card in cards.items()}


def show() -> None:
    st.html(f"<style>{source(Path(__file__).with_name('lab.css'))}</style>")
    name = current().choice("card", CARDS)
    choices.begin_link(name)
    menu, sheet = st.columns([1, 5], gap="medium")
    with menu, st.container(key="lab_menu", gap=None):
        _menu(name)
    with sheet, st.container(key="lab_card"):
        heading = st.container(horizontal=True, vertical_alignment="center")
        heading.title(CARDS[name].title, width="stretch")
        # The key names the card, so that nothing of the last one lingers while this one is drawn.
        with st.container(key=f"lab_body_{name}"), showing_errors():
            show_card(CARDS[name])
        with heading:
            choices.offer_link(has_working=name in EXERCISES)


def _menu(chosen: str) -> None:
    st.header("What goes wrong, and can I predict it?")
    for section, cards in SECTIONS.items():
        st.caption(section)
        for name, card in cards.items():
            st.button(
                card.title,
                key=f"lab_open_{name}",
                type="secondary" if name == chosen else "tertiary",
                width="stretch",
                on_click=current().choose,
                args=("card", name),
            )


if __name__ == "__main__":
    show()
