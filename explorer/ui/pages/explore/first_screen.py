"""What the page adds for an example with hidden likes: how many are found, and the way on."""

from functools import partial

import streamlit as st

from explorer.explanation.hidden import found_in_first_places
from explorer.explanation.hops import FIRST_NEW_ITEMS
from explorer.recommenders.registry import card
from explorer.ui import navigation, teaching
from explorer.ui.pages.explore import choices
from explorer.ui.pages.explore.scene import Scene
from explorer.ui.state import current
from explorer.ui.widgets.text import safe

HEIGHT = 80


def is_shown() -> bool:
    dataset = current().dataset
    return dataset.source == "example" and dataset.test is not None


def speaks() -> bool:
    """During the lesson, the card does the talking."""
    return is_shown() and not teaching.step()


def show_found(scene: Scene) -> bool:
    """What the list's ticks mean, and their count over all users. Returns whether it is drawn."""
    state, probe, test = current(), scene.probe, current().dataset.test
    if not speaks() or probe is None or test is None or scene.is_changed:
        return False
    count = partial(found_in_first_places, probe, test)
    found, places = choices.remembered("found", (probe,), count)
    has_depth = scene.follows_edges and not card(scene.model).no_layers
    who = f"K={scene.layers}" if has_depth else safe(card(scene.model).title)
    with st.container(key="found", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(
            f"Two of each guest's likes were hidden from the model. {who} finds "
            f"**{found} of the {places}** :green[**✓**]"
        )
        if has_depth:
            other = 0 if scene.layers else FIRST_NEW_ITEMS
            st.button(
                f"Try K={other}", type="tertiary", on_click=setattr, args=(state, "layers", other)
            )
    return True


def offer_real_data() -> None:
    label = "This party is made up to suit layers. Do they help on real data?"
    icon, go = ":material/arrow_forward:", navigation.go("compare")
    st.button(label, type="tertiary", icon=icon, key="to_compare", on_click=go)
