"""The Lab page's script, which Streamlit executes on every rerun."""

from pathlib import Path

import streamlit as st

from explorer.lab.mistakes import MISTAKES
from explorer.ui.pages.lab import board_cards, choices, exercise_cards, loop_card
from explorer.ui.pages.lab.board_cards import BOARDS
from explorer.ui.pages.lab.exercise_cards import EXERCISES
from explorer.ui.pages.lab.homework_card import HOMEWORK
from explorer.ui.pages.lab.mistake_card import show_mistake
from explorer.ui.widgets.components import source
from explorer.ui.widgets.text import showing_errors

BY_HAND = EXERCISES | {"homework": HOMEWORK}
SECTIONS = {
    "Simulate": {"loop": loop_card.TITLE},
    "Break it on purpose": {name: mistake.title for name, mistake in MISTAKES.items()},
    "See how it works": {name: board.title for name, board in BOARDS.items()},
    "Work it out by hand": {name: sheet.title for name, sheet in BY_HAND.items()},
}
TITLES = {name: title for cards in SECTIONS.values() for name, title in cards.items()}


def show() -> None:
    st.html(f"<style>{source(Path(__file__).with_name('lab.css'))}</style>")
    choices.begin()
    name = choices.chosen("card", TITLES)
    menu, sheet = st.columns([1, 5], gap="medium")
    with menu:
        _menu(name)
    with sheet, st.container(key="lab_card"):
        heading = st.container(horizontal=True, vertical_alignment="center")
        heading.title(TITLES[name], width="stretch")
        # Keyed by card, so that nothing of the last card lingers while this one is drawn.
        with st.container(key=f"lab_body_{name}"), showing_errors():
            _card(name)
        with heading:
            if name == "loop":
                loop_card.hint_if_small()
            choices.hand_out(with_working=name in EXERCISES)


def _menu(chosen: str) -> None:
    with st.container(key="lab_menu", gap=None):
        st.header("What goes wrong, and can I predict it?")
        for section, cards in SECTIONS.items():
            st.caption(section)
            for name, title in cards.items():
                st.button(
                    title,
                    key=f"lab_open_{name}",
                    type="secondary" if name == chosen else "tertiary",
                    width="stretch",
                    on_click=choices.choose,
                    args=("card", name),
                )


def _card(name: str) -> None:
    if name in MISTAKES:
        st.markdown(MISTAKES[name].story)
        show_mistake(name)
    elif exercise := (BOARDS | BY_HAND).get(name):
        st.markdown(exercise.story)
        example = board_cards.EXAMPLE if name in BOARDS else exercise_cards.EXAMPLE
        exercise_cards.show_exercise(exercise, example)
    else:
        st.markdown(loop_card.STORY)
        loop_card.show_loop()


if __name__ == "__main__":
    show()
