"""A graph as a visitor has it: named, with where it came from and how it is to be split."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal

from explorer.formats.files import File
from explorer.formats.options import DataOptions
from explorer.graph.examples import EXAMPLES, example, hidden_likes, planted
from explorer.graph.generator import Planted
from explorer.graph.graph import Graph
from explorer.graph.split import SplitKind


def digest_of(*inputs: object) -> str:
    """Return a short hash of the inputs' `repr`."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def without_test(words: Sequence[str]) -> list[str]:
    """Command-line words, less any test file."""
    at = words.index("--test") if "--test" in words else len(words)
    return [*words[:at], *words[at + 2 :]]


@dataclass(frozen=True)
class Origin:
    """All that is needed to read a graph again, under other choices."""

    source: File | str  # a file, or the name of a catalogue set
    items: File | None = None
    options: DataOptions = field(default_factory=DataOptions)
    user_links: File | None = None
    item_links: File | None = None
    test: File | None = None

    @property
    def companions(self) -> dict[str, File]:
        """The files that go with the source, by the names of their fields and options."""
        names = "items", "user_links", "item_links", "test"
        return {name: file for name in names if (file := getattr(self, name))}


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str  # an example's key, or the user's own text
    graph: Graph
    source: Literal["example", "upload", "catalogue", "built", "run"]
    split: SplitKind = "auto"
    test: Graph | None = None  # a test part that came with it
    words: tuple[str, ...] = ()  # DATA and its options on the command line, where there are any
    origin: Origin | None = None
    tastes: Planted | None = None  # the truth behind a generated graph
    id: str = ""  # an example's key, or given by the workspace; it outlasts edits and renaming

    @property
    def title(self) -> str:
        return EXAMPLES[self.name].title if self.source == "example" else self.name

    def as_built(self, name: str) -> "Dataset":
        """The same data as a graph that can be edited, with no tie to where it came from."""
        return Dataset(name, self.graph, "built", self.split, self.test, tastes=self.tastes)

    @cached_property
    def key(self) -> str:
        """Two datasets share a key only if the same training gives the same run on both."""
        return digest_of(self.graph.digest, str(self.split), self.test and self.test.digest)


@cache
def example_dataset(name: str) -> Dataset:
    graph, test = example(name), hidden_likes(name)
    return Dataset(name, graph, "example", test=test, words=(name,), tastes=planted(name), id=name)
