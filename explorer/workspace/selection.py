"""One tab's selection. The controls, the address and the page are all drawn from it."""

import csv
import io
import json
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from explorer.editor.carried import unpacked
from explorer.explanation.first_user import first_user
from explorer.graph.graph import Graph
from explorer.graph.ids import find
from explorer.graph.split import FEWEST_EDGES_PER_USER, why_not_split
from explorer.recommenders.registry import DEFAULT_MODEL, MODELS, card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.runs.run import Run
from explorer.workspace.dataset import Dataset, example_dataset
from explorer.workspace.jobs import Jobs
from explorer.workspace.plan import Plan
from explorer.workspace.visitor import Visitor
from explorer.workspace.workspace import Workspace

FIRST_EXAMPLE = "dinner-party"
MOST_SEED = 2**31 - 1
CARRIED = "edges"  # the key under which a link carries a small graph
LONGEST_ADDRESS = 2000  # characters; servers refuse much longer ones

# Keys that hold item ids: the history of You, and what a what-if takes out and puts in.
YOURS, WITHOUT, WITH = OF_THE_SUBJECT = ("you", "without", "with")
# Pages' keys that name something in the visitor's workspace, and so mean nothing to anyone else.
OF_THE_WORKSPACE = ("run", "comparison", "reading", "export", "as_scored")
# Pages' keys that mean nothing on another graph. Each also covers `key.anything`.
OF_THE_GRAPH: tuple[str, ...] = (*OF_THE_WORKSPACE, "centre", "open", "vectors", "weights", "runs")
OF_THE_GRAPH += ("of", "from", "to", "liked", "unseen")  # the nodes of the Lab's exercises
OF_THE_GRAPH += OF_THE_SUBJECT
# Pages' keys that are cleared when a field of the selection changes.
_CLEARED_BY = {"user_id": ("centre", "open"), "layers": ("layer",), "model": ("picture",)}
_LAST_VIEW = "last view"


@dataclass(eq=False)
class Selection:
    """What one tab shows. Nodes are held by id, so they stay selected when the graph is edited."""

    visitor: Visitor
    dataset: Dataset = field(default_factory=lambda: example_dataset(FIRST_EXAMPLE))
    user_id: str | None = None
    item_id: str | None = None
    model: str = DEFAULT_MODEL
    layers: int = 3  # kept even while the model has no layers
    seed: int = 0
    chosen: bool = False  # whether the visitor picked this graph
    link: dict[str, str] = field(default_factory=dict)  # pages' own keys, such as `layer`
    memo: dict[str, Any] = field(default_factory=dict)  # pages' cache for this graph

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _CLEARED_BY and hasattr(self, "link") and value != getattr(self, name):
            for key in _CLEARED_BY[name]:
                self.link.pop(key, None)
        super().__setattr__(name, value)

    @property
    def workspace(self) -> Workspace:
        return self.visitor.workspace

    @property
    def jobs(self) -> Jobs:
        return self.visitor.jobs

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
        is_split = not why_not_split(self.graph)
        if is_split and self.dataset.source != "example":
            return first_user(self.graph)
        # Where edges are held out, the first user who has some makes the better example.
        fewest = FEWEST_EDGES_PER_USER if is_split else 1
        return int((self.graph.user_degrees >= fewest).argmax())

    @property
    def item(self) -> int | None:
        return self.graph.item_index(self.item_id) if self.item_id in self.graph.item_ids else None

    def note_presence(self) -> None:
        """A guest's work is deleted some time after they were last seen."""
        self.visitor.usage.seen = time.monotonic()

    def plan(self, layers: int | None = None, model: str | None = None) -> Plan:
        """The default recipe on this graph and seed. The model and K default to those selected."""
        model = model or self.model
        layers = 0 if card(model).no_layers else self.layers if layers is None else layers
        return Plan(self.dataset, model, layers, self.seed)

    def choice(self, key: str, options: Collection[str], default: str | None = None) -> str:
        """A page's choice if it is among the options; else the default, or the first option."""
        value = self.link.get(key)
        return value if value is not None and value in options else default or next(iter(options))

    def choose(self, key: str, value: object | None) -> None:
        """Make a page's choice, or with None, go back to its default."""
        if value is None:
            self.link.pop(key, None)
        else:
            self.link[key] = str(value)

    def select_user(self, user: int) -> None:
        """Select a user by index, and no item. A click on an earlier graph may be out of range."""
        if 0 <= user < self.graph.n_users:
            self.user_id, self.item_id = self.graph.user_ids[user], None
            self.clear_subject()

    def select_item(self, item: int | None) -> None:
        known = item is not None and 0 <= item < self.graph.n_items
        self.item_id = self.graph.item_ids[item] if known else None

    def items_under(self, key: str) -> list[int]:
        """The items that a key of the address lists, as far as the graph has them."""
        if key not in self.link:
            return []
        ids = next(csv.reader(io.StringIO(self.link[key], newline="")), [])
        return [
            item for item in dict.fromkeys(find(self.graph.item_ids, ids).tolist()) if item >= 0
        ]

    def list_items(self, key: str, items: Iterable[int]) -> None:
        """Keep items under a key, as one line of CSV, since an id may hold a comma."""
        known = [item for item in dict.fromkeys(items) if 0 <= item < self.graph.n_items]
        line = io.StringIO()
        csv.writer(line).writerow(self.graph.item_ids[known])
        self.choose(key, line.getvalue().removesuffix("\r\n") or None)

    @property
    def is_you(self) -> bool:
        """Whether the subject is the visitor's own history, in place of the selected user."""
        return bool(self.items_under(YOURS))

    def changed_history(self, graph: Graph) -> list[int] | None:
        """The items of You or of a what-if. None if the subject is a user as `graph` has them."""
        if yours := self.items_under(YOURS):
            return yours
        if self.user is None:
            return None
        own, without = graph.history(self.user).tolist(), set(self.items_under(WITHOUT))
        items = dict.fromkeys([*own, *self.items_under(WITH)])
        changed = [item for item in items if item not in without]
        return None if changed == own else changed

    def clear_subject(self) -> None:
        """Drop You and any what-if, so that the selected user is the subject again."""
        self.link = _without(self.link, OF_THE_SUBJECT)

    def like(self, items: Iterable[int]) -> None:
        """Add to the history of You, who become the subject."""
        yours, self.item_id = self.items_under(YOURS), None
        self.link = _without(self.link, (*OF_THE_SUBJECT, "centre", "open"))
        self.list_items(YOURS, [*yours, *items])

    def take_out(self, items: Collection[int]) -> None:
        """Take items out of the subject's history. The graph does not change."""
        if self.is_you:
            self.list_items(YOURS, [item for item in self.items_under(YOURS) if item not in items])
        else:
            self._move(items, WITH, WITHOUT)

    def put_in(self, items: Collection[int]) -> None:
        if self.item in items:
            self.item_id = None
        if self.is_you:
            self.like(items)
        else:
            self._move(items, WITHOUT, WITH)

    def _move(self, items: Collection[int], opposite: str, key: str) -> None:
        """List items under `key`, unless that only undoes their being under its opposite."""
        if self.user is not None:
            self.user_id = self.graph.user_ids[self.user]  # so that a link names them
        undone = self.items_under(opposite)
        self.list_items(opposite, [item for item in undone if item not in items])
        self.list_items(key, [*self.items_under(key), *(i for i in items if i not in undone)])

    def select_run(self, run: Run) -> None:
        """Have every page show this run of the current graph. The workspace keeps it."""
        used = run.settings
        self.model, self.seed = used.model, used.seed
        if not card(used.model).no_layers:
            self.layers = used.layers
        self.link["run"] = self.workspace.add_run(self.dataset, run).id
        for key in ("start", "mix"):  # these would replace the run's vectors and layer weights
            self.choose(key, None)

    def use(self, dataset: Dataset, *, keep_selection: bool = False) -> None:
        """Switch every page to this graph. One that is new is added to the workspace."""
        if not dataset.id:
            dataset = self.workspace.add_graph(dataset)
        if not keep_selection and dataset.id != self.dataset.id:
            self.user_id = self.item_id = None
            self.link, self.memo = _without(self.link, OF_THE_GRAPH), {}
        self.dataset, self.chosen = dataset, True

    def use_example(self, name: str) -> None:
        self.use(example_dataset(name))

    def refresh(self) -> bool:
        """Follow what other tabs have done to the graph. Returns False if they deleted it."""
        self.workspace.store.refresh()
        dataset = self.workspace.dataset(self.dataset.id)
        if dataset:
            self.dataset = dataset
        else:
            self.use_example(FIRST_EXAMPLE)
        return dataset is not None

    @property
    def view(self) -> dict[str, str]:
        """All of the selection, as text."""
        nodes = {"user": self.user_id, "item": self.item_id}
        known = {"user": self.graph.user_ids, "item": self.graph.item_ids}
        return {
            "graph": self.dataset.id,
            **{kind: id for kind, id in nodes.items() if id is not None and id in known[kind]},
            **{"model": self.model, "k": str(self.layers), "seed": str(self.seed)},
            **self.link,
        }

    @property
    def query(self) -> dict[str, str]:
        """The view, for a link to hand out. A visitor's own graph must be added to the link."""
        return _without(self.view, OF_THE_WORKSPACE)

    @property
    def address(self) -> dict[str, str]:
        """The view, for this browser. What is private, or too long, stays in the workspace."""
        view = self.view
        if self.dataset.source == "example" and len(urlencode(view)) <= LONGEST_ADDRESS:
            return view
        public = {key: view.pop(key) for key in ("graph", "model", "k", "seed")}
        return public | ({"at": self.workspace.keep_view(self.dataset.id, view)} if view else {})

    def remember(self) -> None:
        """Note where the visitor is, if it is in their own graph, to come back to it next time."""
        is_own = self.dataset.source != "example"
        self.workspace.write_note("", _LAST_VIEW, json.dumps(self.address) if is_own else None)

    def resume(self) -> None:
        if view := self.workspace.texts("", _LAST_VIEW):
            self.go(view)

    def go(self, address: Mapping[str, str]) -> bool:
        """Replace the selection with what an address says. What cannot be used gets its default.

        Returns False if it names a graph that is not here.
        """
        rest, blank = dict(address), Selection(self.visitor)
        id = rest.pop("graph", "")
        if CARRIED in rest:
            id = self._carried(rest.pop(CARRIED))
        dataset = self.workspace.dataset(id)
        rest = self.workspace.view(id, rest.pop("at", "")) | rest
        model = rest.pop("model", None)
        self.memo = self.memo if id == self.dataset.id else {}
        self.dataset, self.chosen = dataset or blank.dataset, dataset is not None
        self.user_id, self.item_id = rest.pop("user", None), rest.pop("item", None)
        self.model = model if model and model in MODELS else blank.model
        self.layers = whole_number(rest.pop("k", None), MOST_LAYERS, blank.layers)
        self.seed = whole_number(rest.pop("seed", None), MOST_SEED, blank.seed)
        self.link = _without(rest, ("graph", "at"))
        return dataset is not None or not id

    def _carried(self, text: str) -> str:
        """The id of a link's graph. It is added, unless it is here already and still unchanged."""
        name, graph = unpacked(text)
        for entry in self.workspace.graphs():
            known = self.workspace.dataset(entry.id) if entry.edges == graph.n_edges else None
            if known and known.graph.digest == graph.digest:
                return entry.id
        return self.workspace.add_graph(Dataset(name, graph, "built")).id


def whole_number(text: str | None, most: int, otherwise: int) -> int:
    """Read a number from 0 to `most` from an address."""
    usable = text is not None and text.isdecimal() and len(text) < 20 and int(text) <= most
    return int(text) if text and usable else otherwise


def _without(view: Mapping[str, str], keys: Collection[str]) -> dict[str, str]:
    return {key: value for key, value in view.items() if key.partition(".")[0] not in keys}
