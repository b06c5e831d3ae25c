"""The entries of a workspace. Each has the facts that a list shows, and a packed value."""

import time
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter

from explorer.comparison.comparison import Comparison
from explorer.recommenders.plugins import plugin_of
from explorer.recommenders.registry import card, model_title
from explorer.runs.run import Record
from explorer.workspace.dataset import digest_of

MOST_NAME_LENGTH = 200
ONLY_LISTS = "your lists alone"  # the scope of a comparison that has no model yet

Id = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,64}$")]


def run_id(record: Record) -> str:
    """The id of a run's entry. It is a digest, as a record from a file may hold any text."""
    return f"run-{digest_of(record.id, record.created.timestamp())[:10]}"


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    id: Id
    name: str = Field("", max_length=2 * MOST_NAME_LENGTH)
    changed: float = Field(default_factory=time.time, ge=0, lt=2**35)
    data: str  # the key of the data set


class GraphEntry(_Entry):
    kind: Literal["graph"] = "graph"
    edges: int
    present: Any  # a packed Dataset, as are those that undo and redo lead to
    past: tuple[Any, ...] = ()
    future: tuple[Any, ...] = ()

    @property
    def title(self) -> str:
        return self.name


class _ResultEntry(_Entry):
    number: int  # counts up within its kind and its data set
    graph: str  # the id of the graph that it was made on
    graph_title: str
    dataset: Any  # that graph's Dataset, packed as it was then
    value: Any


class RunEntry(_ResultEntry):
    kind: Literal["run"] = "run"
    model: str
    layers: int
    seed: int
    steps: int
    stopped: bool
    refitted: bool
    inputs: str = ""  # the key of its plan, or the id of the run that it refits
    plugin: str | None = None  # the digest of the file that its model came from

    @property
    def is_outdated(self) -> bool:
        """Whether its model's plug-in has been edited since."""
        now = plugin_of(self.model)
        return bool(now and self.plugin and now.digest != self.plugin)

    @property
    def is_whole(self) -> bool:
        """Whether pages may show this run without its being picked."""
        return not (self.stopped or self.is_outdated)

    @property
    def label(self) -> str:
        """The words that tell this run from others of its model."""
        notes = {
            f"stopped at step {self.steps:,}": self.stopped,
            "refitted": self.refitted,
            "from an earlier plug-in": self.is_outdated,
        }
        return ", ".join([self.name or f"run {self.number}", *filter(notes.get, notes)])

    @property
    def title(self) -> str:
        return f"{model_title(self.model, self.layers)}, {self.label}"


class ComparisonEntry(_ResultEntry):
    kind: Literal["comparison"] = "comparison"
    scope: str  # its depths, seeds and models, in words
    complete: bool

    @property
    def title(self) -> str:
        return f"{self.name or f'Comparison {self.number}'}: {self.scope}"


Entry = GraphEntry | RunEntry | ComparisonEntry
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


def scope_of(comparison: Comparison) -> str:
    if not comparison.results:
        return ONLY_LISTS
    sweep = comparison.sweep
    words = [f"K up to {max(sweep.layers)}", *(card(model).title for model in sweep.models)]
    words += filter(None, [sweep.recipe, *sweep.set, "with repeats" if sweep.allow_repeats else ""])
    if not comparison.complete:
        words.append(f"only {comparison.done} of {comparison.total} trainings")
    else:
        words.append(f"{sweep.most_seeds} seed{'s' * (sweep.most_seeds > 1)}")
    return ", ".join([*words, f"split with seed {sweep.seed}"] if sweep.seed else words)
