"""What the Lab's cards share."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from explorer.editor.edits import MOST_NODES
from explorer.errors import InputError
from explorer.graph.examples import EXAMPLES
from explorer.graph.graph import Graph
from explorer.graph.nodes import node_count
from explorer.ui.state import current
from explorer.ui.widgets.text import safe


@dataclass(frozen=True)
class Card:
    title: str
    story: str
    show: Callable[[Graph], None]
    example: str = "chain"  # offered where the current graph does not suit the card
    any_size: bool = False


def show_card(card: Card) -> None:
    graph = current().graph
    st.markdown(card.story)
    try:
        if not graph.n_edges:
            raise InputError("This graph has no edges yet.")
        if node_count(graph) > MOST_NODES and not card.any_size:
            raise InputError(f"With over {MOST_NODES} nodes, this graph is too large for the card.")
        card.show(graph)
    except InputError as error:
        st.info(safe(error))
        if current().dataset.id != card.example:
            offer_example(card.example)


def offer_example(name: str, why: str | None = None) -> None:
    label = f"Use {EXAMPLES[name].title}"
    st.button(label, key="lab_example", help=why, on_click=current().use_example, args=(name,))


def show_finding(markdown: str) -> None:
    st.container(key="lab_finding").markdown(markdown)
