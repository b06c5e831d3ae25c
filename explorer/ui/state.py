"""The choices that all pages share: one graph, one user or item, one model, one K, one seed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import streamlit as st

from explorer.datasets.examples import EXAMPLES
from explorer.graph.graph import Graph
from explorer.graph.split import FEWEST_EDGES_PER_USER, why_not_split
from explorer.recommenders.registry import DEFAULT_MODEL, MODELS
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui.store import Dataset, Store, example_dataset, open_store

FIRST_EXAMPLE = "dinner-party"
MOST_SEED = 2**31 - 1


@dataclass(eq=False)
class State:
    """One tab's choices. Nodes are remembered by id, so they outlast an edit of the graph."""

    store: Store
    dataset: Dataset
    user_id: str | None = None
    item_id: str | None = None
    model: str = DEFAULT_MODEL
    layers: int = 3  # as chosen, whether or not the model has layers
    seed: int = 0
    link: dict[str, str] = field(default_factory=dict)  # pages' own URL keys, such as `layer`
    chosen: bool = False  # whether the visitor picked this graph

    @property
    def graph(self) -> Graph:
        return self.dataset.graph

    @property
    def user(self) -> int | None:
        """The selected user's index. None only if the graph has no user."""
        if self.user_id in self.graph.user_ids:
            return self.graph.user_index(self.user_id)
        if not self.graph.n_users:
            return None
        # Where edges are held out, the first user who has some makes the better example.
        fewest = 1 if why_not_split(self.graph) else FEWEST_EDGES_PER_USER
        return int((self.graph.user_degrees >= fewest).argmax())

    @property
    def item(self) -> int | None:
        return self.graph.item_index(self.item_id) if self.item_id in self.graph.item_ids else None

    @property
    def query(self) -> dict[str, str]:
        """The view, for a URL. Users' own data stays out of URLs."""
        if self.dataset.source != "example":
            return {}
        view = {"graph": self.dataset.name, "user": self.user_id, "item": self.item_id}
        view |= {"model": self.model, "k": str(self.layers), "seed": str(self.seed), **self.link}
        return {key: value for key, value in view.items() if value is not None}

    def select_user(self, user: int) -> None:
        """Select a user by index, and no item. A click on an earlier graph may be out of range."""
        if 0 <= user < self.graph.n_users:
            self.user_id, self.item_id = self.graph.user_ids[user], None

    def select_item(self, item: int | None) -> None:
        known = item is not None and 0 <= item < self.graph.n_items
        self.item_id = self.graph.item_ids[item] if known else None

    def select_node(self, point: tuple[str, int]) -> None:
        """Select what was clicked on a map."""
        kind, index = point
        (self.select_user if kind == "user" else self.select_item)(index)

    def use(self, dataset: Dataset, *, keep_selection: bool = False) -> None:
        """Switch every page to this graph. It replaces one of the same name in the picker."""
        self.dataset, self.chosen = dataset, True
        if not keep_selection:
            self.user_id = self.item_id = None
            self.link = {}
        if dataset.source != "example":
            self.store.add(dataset)

    def use_example(self, name: str) -> None:
        self.use(example_dataset(name))


def current() -> State:
    """This tab's state. It may be changed in callbacks, or before `st.rerun()`."""
    if "state" not in st.session_state:
        st.session_state.state = _restore(open_store(), st.query_params.to_dict())
    return st.session_state.state


def write_link() -> None:
    """Put the view in the URL. The frame does so after each run; a fragment may call it too."""
    state = current()
    if state.dataset.source != "example":
        state.store.kept["state"] = state  # where a reload finds it, as the URL is empty
    if state.query != st.query_params.to_dict():
        st.query_params.from_dict(state.query)


def _restore(store: Store, link: Mapping[str, str]) -> State:
    """The view that a URL describes. What cannot be used falls back to its default."""
    rest = dict(link)
    name, model = rest.pop("graph", None), rest.pop("model", None)
    if name not in EXAMPLES:
        if before := store.kept.get("state"):
            return replace(before, link=dict(before.link))
        return State(store, example_dataset(FIRST_EXAMPLE))
    return State(
        store,
        example_dataset(name),
        user_id=rest.pop("user", None),
        item_id=rest.pop("item", None),
        model=model if model in MODELS else DEFAULT_MODEL,
        layers=whole_number(rest.pop("k", None), MOST_LAYERS, State.layers),
        seed=whole_number(rest.pop("seed", None), MOST_SEED, State.seed),
        link=rest,
        chosen=True,
    )


def whole_number(text: str | None, most: int, otherwise: int) -> int:
    """Read a number from 0 to `most` from a URL."""
    usable = text is not None and text.isdecimal() and len(text) < 20 and int(text) <= most
    return int(text) if text and usable else otherwise
