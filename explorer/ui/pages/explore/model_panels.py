"""Where the chosen model's own picture, card and new items appear on this page."""

from collections.abc import Callable

import streamlit as st

from explorer.recommenders.registry import card
from explorer.runs.run import Run
from explorer.ui.pages.explore import choices, editing, inputs, pictures, views
from explorer.ui.pages.explore.model_card import model_card
from explorer.ui.pages.explore.new_item import show_new_item
from explorer.ui.pages.explore.scene import HEIGHT, Scene

SWITCH_HEIGHT = 44
PICTURES = ("own", "plain")


def has_picture(scene: Scene) -> bool:
    learned = scene.run is not None and inputs.start_kind() == "trained"
    return (
        learned
        and bool(scene.probe)
        and scene.item is not None
        and not scene.is_changed
        and pictures.has_picture(scene.model)
    )


def shows_picture(scene: Scene) -> bool:
    in_view = choices.view() == "graph" and not editing.is_open()
    return in_view and has_picture(scene) and choices.chosen("picture", PICTURES) == "own"


def show_graph(scene: Scene) -> None:
    """The model's own picture where it has one, and otherwise the messages layer by layer."""
    with st.container():
        if has_picture(scene):
            labels = (f"What {card(scene.model).title} does", "The plain graph")
            options = dict(zip(PICTURES, labels, strict=True))
            choices.switch("Picture", "picture", options, label_visibility="collapsed")
    height = HEIGHT - SWITCH_HEIGHT * has_picture(scene)
    if not shows_picture(scene):
        views.show_graph(scene, height)
        return
    assert scene.probe and scene.centre is not None and scene.user is not None
    assert scene.item is not None
    item = scene.item if scene.centre == scene.user else scene.centre - scene.graph.n_users
    pictures.picture(scene.probe, scene.centre, scene.user, item, views.graph_nodes(scene), height)


def show_card(scene: Scene) -> None:
    _once_trained(scene, model_card)


def show_newcomer(scene: Scene) -> None:
    _once_trained(scene, show_new_item)


def _once_trained(scene: Scene, show: Callable[[Run], None]) -> None:
    if scene.run:
        show(scene.run)
    else:
        st.info("This appears once a model is trained on the graph.")
