"""What the page adds for an example with hidden likes: one plain sentence, and the way on."""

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


def is_shown() -> bool:
    dataset = current().dataset
    return dataset.source == "example" and dataset.test is not None


def speaks() -> bool:
    """During the lesson, the card does the talking."""
    return is_shown() and not teaching.step()


def sentence(scene: Scene) -> str:
    probe, test = scene.probe, current().dataset.test
    hidden = "Each guest at this made-up party likes two dishes that were hidden from the model"
    if probe is None or test is None:
        return f"{hidden}."
    count = partial(found_in_first_places, probe, test)
    found, places = choices.remembered("found", (probe,), count)
    result = f"the guests' top twos find **{found} of the {places}** :green[**✓**]"
    if card(scene.model).no_layers or not scene.follows_edges:
        return f"{hidden}; as {safe(card(scene.model).title)}, {result}"
    other = 0 if scene.layers else FIRST_NEW_ITEMS
    return f"{hidden}; with K={scene.layers}, {result}. :violet[**Try K={other}.**]"


def offer_real_data() -> None:
    label = "This party was built to suit layers. Do they help on real data?"
    if st.button(label, type="tertiary", icon=":material/arrow_forward:", key="to_compare"):
        st.switch_page(navigation.page("compare"))
