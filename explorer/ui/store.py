"""What a visitor owns: graphs, runs and jobs.

On loopback these belong to the browser, so its tabs share them and a reload keeps them. Beyond
loopback they belong to the one tab, and nothing outside its session refers to them.
"""

import secrets
import threading
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import streamlit as st

from explorer.datasets.examples import EXAMPLES, example, hidden_likes
from explorer.graph.graph import Graph
from explorer.graph.split import SplitKind
from explorer.ui import hosting
from explorer.workspace.jobs import Jobs
from explorer.workspace.run_list import RunList

COOKIE = "lightgcn_explorer"
MOST_BROWSERS = 8
MOST_DATASETS = 5


@dataclass(frozen=True, eq=False)
class Dataset:
    """A graph, with where it came from and how it is to be split."""

    name: str  # an example's key, or the user's own text
    graph: Graph
    source: Literal["example", "upload", "catalogue", "built", "run"]
    split: SplitKind = "auto"
    test: Graph | None = None  # a published test part
    words: tuple[str, ...] = ()  # DATA and its options on the command line, where there are any
    details: Any = None  # for the page that made it, such as the account of an upload's rows

    @property
    def title(self) -> str:
        return EXAMPLES[self.name].title if self.source == "example" else self.name

    @property
    def key(self) -> tuple[str, str, str | None]:
        """Equal only where the same training gives the same run."""
        return self.graph.digest, self.split, self.test.digest if self.test else None


@cache
def example_dataset(name: str) -> Dataset:
    return Dataset(name, example(name), "example", test=hidden_likes(name), words=(name,))


@dataclass(eq=False)
class Store:
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    datasets: dict[str, Dataset] = field(default_factory=dict)  # own ones by name, oldest first
    runs: RunList = field(default_factory=RunList)
    jobs: Jobs = field(default_factory=Jobs)
    kept: dict[str, Any] = field(default_factory=dict)  # whatever else should survive a reload

    def add(self, dataset: Dataset) -> None:
        self.datasets.pop(dataset.name, None)
        self.datasets[dataset.name] = dataset
        # Small graphs cost little to keep, and may have been built by hand.
        large = [name for name, own in self.datasets.items() if own.graph.n_edges > 100_000]
        for name in large[:-MOST_DATASETS]:
            del self.datasets[name]


_by_browser: dict[str, Store] = {}
_opening = threading.Lock()


def open_store() -> Store:
    """The store for a tab that has just opened."""
    if hosting.is_shared():
        return Store()
    with _opening:
        store = _by_browser.pop(str(st.context.cookies.get(COOKIE)), None) or Store()
        _by_browser[store.token] = store
        idle = [token for token, old in _by_browser.items() if not (old.datasets or old.kept)]
        if len(_by_browser) > MOST_BROWSERS:
            oldest = next(token for token in (*idle, *_by_browser) if token != store.token)
            _by_browser.pop(oldest).jobs.stop_all()
    return store


def tie_to_visitor(store: Store) -> None:
    """Let a browser find its store again or, beyond loopback, end its jobs when the tab closes."""
    if hosting.is_shared():
        _held_while_connected(store.jobs)
    else:
        cookie = f"{COOKIE}={store.token}; path=/; max-age=604800; samesite=strict"
        st.html(f'<script>document.cookie = "{cookie}"</script>', unsafe_allow_javascript=True)


@st.cache_resource(scope="session", on_release=Jobs.stop_all, show_spinner=False)
def _held_while_connected(_jobs: Jobs) -> Jobs:
    return _jobs
