"""A visitor's graphs, runs, comparisons and notes.

Everything has an id of its own, so nothing replaces anything by sharing its name. Only `delete`
takes anything away.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from explorer.comparison.comparison import Comparison
from explorer.editor.edits import History
from explorer.errors import InputError
from explorer.formats.files import File
from explorer.graph.examples import EXAMPLES
from explorer.runs.run import Run
from explorer.workspace.dataset import Dataset, digest_of, example_dataset
from explorer.workspace.entries import (
    ENTRY,
    MOST_NAME_LENGTH,
    ONLY_LISTS,
    ComparisonEntry,
    Entry,
    GraphEntry,
    RunEntry,
    run_id,
    scope_of,
)
from explorer.workspace.memory import Cache, budget, make_room
from explorer.workspace.packing import Packer
from explorer.workspace.plan import Plan
from explorer.workspace.retitling import differ_only_in_item_table, retitled
from explorer.workspace.store import Store, references

MOST_BYTES_ON_DISK = 10_000_000_000
MOST_BYTES_IN_MEMORY = 1_000_000_000
MOST_ENTRIES = 2_000
MOST_VIEWS = 500
LONGEST_NOTE = 200_000
_GUESTS_SHARE = 0.125  # of the process's memory, that one guest may store
_RESERVED_SHARE = 0.25  # of the process's memory, that large work leaves free for small work
_SMALL_BYTES = 30_000_000
_OPEN_PER_STORED_BYTE = 4  # with the split, the adjacency and whatever else pages derive
_UNDO_SHARE = 0.2  # of a workspace's room, that one graph's earlier states may take
_VIEW = "view "
_DELETE_SOME = "Download your work under Workspace, in the top bar, and delete some."
_TEXTS = TypeAdapter(dict[str, str])

Value = TypeVar("Value")


def new_graph_id() -> str:
    return f"own-{secrets.token_hex(4)}"


def new_comparison_id() -> str:
    return f"comparison-{secrets.token_hex(4)}"


class Workspace:
    """It is kept in `file`, or in memory if there is none."""

    def __init__(self, file: Path | None = None) -> None:
        self.store = Store(file)
        share = max(_SMALL_BYTES, round(int(_GUESTS_SHARE * budget()), -7))
        self.most_bytes = MOST_BYTES_ON_DISK if file else min(MOST_BYTES_IN_MEMORY, share)
        self._packer = Packer(self.store)
        self._parsed: tuple[dict[str, str], dict[str, Entry]] = {}, {}
        self._open: Cache[tuple[str, str], Any] = Cache()

    @property
    def entries(self) -> dict[str, Entry]:
        """The entries by id, newest first. An unreadable one stays stored, but is not listed."""
        stored, (before, known) = self.store.entries, self._parsed
        if stored is not before:
            found = []
            for id, facts in stored.items():
                with suppress(ValueError, KeyError):
                    is_same = before.get(id) == facts
                    found.append(known[id] if is_same else ENTRY.validate_python(json.loads(facts)))
            known = {entry.id: entry for entry in sorted(found, key=lambda each: -each.changed)}
            self._parsed = stored, known
        return known

    @property
    def size(self) -> int:
        texts = (*self.store.entries.values(), *self.store.notes.values())
        return sum(self.store.sizes.values()) + sum(map(len, texts))

    def size_of(self, entry: Entry) -> int:
        """The size includes blobs that other entries share, such as a run's graph."""
        facts = self.store.entries.get(entry.id, "")
        return len(facts) + self.store.size_of(references(facts))

    def damaged(self) -> list[Entry]:
        """The entries in which damage has been found so far."""
        if not (digests := self.store.damaged_blobs):
            return []
        stored = self.store.entries
        return [e for e in self.entries.values() if digests & references(stored.get(e.id, ""))]

    def require_room(self, size: int = 0, entries: int = 1) -> None:
        """Call this before work starts, as its result is stored even past the limit."""
        self.require_space(size, entries)
        if not self.store.file:
            self.require_memory(size)

    def require_space(self, size: int, entries: int = 1) -> None:
        if self.size + size > self.most_bytes or len(self.entries) + entries > MOST_ENTRIES:
            advice = "Try less data." if size > self.most_bytes else _DELETE_SOME
            raise InputError(
                f"Your workspace has no room for this: it holds up to {self.most_bytes / 1e9:g} GB "
                f"and {MOST_ENTRIES:,} things. {advice}"
            )

    def require_memory(self, size: int) -> None:
        """The more a guest holds and asks for, the more they must leave free for the others."""
        reserve = min(size + _OPEN_PER_STORED_BYTE * self.size, _RESERVED_SHARE * budget())
        if not make_room(size + reserve + _SMALL_BYTES):
            advice = "Try less data." if size > _SMALL_BYTES else "Try again in a minute."
            if self.size > _SMALL_BYTES:
                advice = _DELETE_SOME
            raise InputError(f"The host has too little free memory for this. {advice}")

    # Graphs

    def graphs(self) -> list[GraphEntry]:
        return [entry for entry in self.entries.values() if isinstance(entry, GraphEntry)]

    def dataset(self, id: str) -> Dataset | None:
        """An example, or an own graph as it now stands."""
        if id in EXAMPLES:
            return example_dataset(id)
        entry = self.entries.get(id)
        if not isinstance(entry, GraphEntry):
            return None
        return self._opened(entry, entry.present, Dataset)

    def add_graph(self, dataset: Dataset, before: Dataset | None = None, id: str = "") -> Dataset:
        """Store a new graph under a free name. Undo then leads to the edges of `before`."""
        with self.store.changing():
            self.require_room()
            id, name = id or new_graph_id(), self.free_name(dataset.name)
            past = [before.as_built(name)] if before else []
            history = History(self._packer.pack(dataset), (*self._packer.pack(past),))
            return self._put_graph(id, name, history)

    def edit_graph(self, id: str, edit: Callable[[Dataset], Dataset]) -> Dataset:
        """Apply `edit` to the graph as it now stands, whichever tab or process changed it last."""

        def step(history: History[Any]) -> History[Any]:
            self.require_room(entries=0)
            now = self.dataset(id)
            assert now
            if (edited := edit(now)) is now:
                return history
            history = history.then(self._packer.pack(edited))
            while len(history.past) > 1 and size(history.past) > self.most_bytes * _UNDO_SHARE:
                history = replace(history, past=history.past[1:])
            return history

        def size(states: tuple[Any, ...]) -> int:
            return self.store.size_of(references(json.dumps(states)))

        return self._step(id, step)

    def graph_read_from(self, source: File | str) -> Dataset | None:
        """The graph that was read from this file or catalogue set, if there is one."""
        mark = hashlib.sha256(source.contents).hexdigest() if isinstance(source, File) else source
        for graph in self.graphs():
            with suppress(InputError):  # reading the file again mends a damaged graph
                dataset = self.dataset(graph.id) if mark in json.dumps(graph.present) else None
                if dataset and dataset.origin and dataset.origin.source == source:
                    return dataset
        return None

    def undo(self, id: str) -> Dataset:
        return self._step(id, History.undo)

    def redo(self, id: str) -> Dataset:
        return self._step(id, History.redo)

    def free_name(self, name: str, taken: Iterable[str] = ()) -> str:
        stem = _clean(name) or "My graph"
        used = {*taken, *(graph.name for graph in self.graphs())}
        used |= {example.title for example in EXAMPLES.values()}
        names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
        return next(name for name in names if name not in used)

    # Results

    def free_number(self, kind: str, data: str, wanted: int = 0, more: Iterable[Entry] = ()) -> int:
        """Returns `wanted`, or the next number if a result of this kind on this data has it."""
        results = (e for e in (*self.entries.values(), *more) if not isinstance(e, GraphEntry))
        used = {0} | {each.number for each in results if (each.kind, each.data) == (kind, data)}
        return max(used) + 1 if wanted in used else wanted

    def runs(self, dataset: Dataset) -> list[RunEntry]:
        return self._results(RunEntry, dataset)

    def run(self, entry: RunEntry) -> Run:
        run = self._opened(entry, entry.value, Run)
        run.record.name = entry.name
        return run

    def add_run(self, dataset: Dataset, run: Run, inputs: str = "") -> RunEntry:
        """Store a run, unless it is stored already."""
        record, used, id = run.record, run.settings, run_id(run.record)
        with self.store.changing():
            if isinstance(known := self.entries.get(id), RunEntry):
                return known
            entry = RunEntry(
                **self._result_facts("run", id, dataset, run),
                name=_clean(record.name),
                model=used.model,
                layers=used.layers,
                seed=used.seed,
                steps=record.steps,
                stopped=record.stopped,
                refitted=record.refitted,
                inputs=inputs,
                plugin=record.plugin_digest,
            )
            self.put([entry])
        self.run(entry)
        return entry

    def comparisons(self, dataset: Dataset) -> list[ComparisonEntry]:
        return self._results(ComparisonEntry, dataset)

    def comparison(self, entry: ComparisonEntry) -> Comparison:
        return self._opened(entry, entry.value, Comparison)

    def add_comparison(self, dataset: Dataset, comparison: Comparison, id: str = "") -> None:
        """Store a comparison, in place of any that has this id.

        It also replaces a comparison of outside lists alone, if it includes all those lists.
        """
        id, files = id or new_comparison_id(), [row.file for row in comparison.outside]
        with self.store.changing():
            for earlier in (e for e in self.comparisons(dataset) if e.scope == ONLY_LISTS):
                with suppress(InputError):  # a damaged one is left as it is
                    if all(row.file in files for row in self.comparison(earlier).outside):
                        self.store.put({earlier.id: None})
            facts = self._result_facts("comparison", id, dataset, comparison)
            if isinstance(known := self.entries.get(id), ComparisonEntry):
                facts |= {"number": known.number, "name": known.name}
            entry = ComparisonEntry(
                **facts, scope=scope_of(comparison), complete=comparison.complete
            )
            self.put([entry])
        self._open.drop(lambda key: key[0] == id)
        self.comparison(entry)

    def revise_comparison(self, entry: ComparisonEntry, comparison: Comparison) -> None:
        """Change the entry's comparison, for example to add outside lists to it."""
        self.require_room()
        with self.store.changing():
            self.put([entry.model_copy(update={"value": self._packer.pack(comparison)})])

    def dataset_of(self, entry: RunEntry | ComparisonEntry) -> Dataset:
        """The graph that a result was made on. If it has changed since, it is added as it was."""
        alike = [graph.id for graph in self.graphs() if graph.data == entry.data]
        for id in (entry.graph, *alike):
            if (dataset := self.dataset(id)) and dataset.key == entry.data:
                return dataset
        return self.add_graph(replace(self.made_on(entry), name=f"{entry.graph_title}, earlier"))

    def made_on(self, entry: RunEntry | ComparisonEntry) -> Dataset:
        return self._opened(entry, entry.dataset, Dataset)

    # Any entry

    def rename(self, id: str, name: str) -> None:
        with self.store.changing():
            if (entry := self.entries.get(id)) and _clean(name) != entry.name:
                name = self.free_name(name) if entry.kind == "graph" else _clean(name)
                self.put([entry.model_copy(update={"name": name})])

    def goes_with(self, id: str) -> list[Entry]:
        """The results that are deleted with this graph, as no other graph shows them."""
        if not isinstance(graph := self.entries.get(id), GraphEntry):
            return []
        others = {each.data for each in self.graphs() if each.id != id}
        return [
            entry
            for entry in self.entries.values()
            if not isinstance(entry, GraphEntry)
            and (entry.graph == id or entry.data == graph.data)
            and entry.data not in others
            and entry.graph not in EXAMPLES
        ]

    def delete(self, *ids: str) -> None:
        with self.store.changing():
            gone = [*ids, *(entry.id for id in ids for entry in self.goes_with(id))]
            self.store.put(dict.fromkeys(gone))
            self.store.note({key: None for key in self.store.notes if key[0] in gone})
        self.store.finish_deleting()
        self._open.drop(lambda key: key[0] in gone)

    def put(self, entries: Iterable[Entry]) -> None:
        self.store.put({entry.id: json.dumps(entry.model_dump()) for entry in entries})

    # Notes

    def note(self, graph: str, name: str) -> str | None:
        return self.store.notes.get((graph, name))

    def write_note(self, graph: str, name: str, text: str | None) -> None:
        if text and len(text) > LONGEST_NOTE:
            raise InputError(f"Type at most {LONGEST_NOTE:,} characters.")
        if self.note(graph, name) != text:
            self.store.note({(graph, name): text})

    def keep_view(self, graph: str, view: Mapping[str, str]) -> str:
        """Returns a token that stands for this view in an address, and gives none of it away."""
        if not (salt := self.note("", "salt")):
            self.write_note("", "salt", salt := secrets.token_hex(16))
        text = json.dumps(view, sort_keys=True)
        token = digest_of(salt, text)[:10]
        if self.note(graph, _VIEW + token) is None:
            views = [key for key in self.store.notes if key[1].startswith(_VIEW)]
            self.store.note(dict.fromkeys(views[:-MOST_VIEWS]) | {(graph, _VIEW + token): text})
        return token

    def view(self, graph: str, token: str) -> dict[str, str]:
        return self.texts(graph, _VIEW + token)

    def texts(self, graph: str, name: str) -> dict[str, str]:
        """Read a note that holds a JSON object of texts."""
        with suppress(ValueError):
            return _TEXTS.validate_json(self.note(graph, name) or "{}")
        return {}

    def _step(self, id: str, step: Callable[[History[Any]], History[Any]]) -> Dataset:
        with self.store.changing():
            if not isinstance(entry := self.entries.get(id), GraphEntry):
                raise InputError("This graph has been deleted from your workspace.")
            before = self.dataset(id)
            history = step(History(entry.present, entry.past, entry.future))
            after = self._put_graph(id, entry.name, history)
            if before and differ_only_in_item_table(before, after):
                self._carry_results(before, after)
            return after

    def _carry_results(self, before: Dataset, after: Dataset) -> None:
        """Move results to the retitled graph. One that cannot be moved stays with `before`."""
        results: list[RunEntry | ComparisonEntry] = [*self.runs(before), *self.comparisons(before)]
        for entry in results:
            if entry.graph != before.id:
                continue
            with suppress(InputError):
                value = self.run(entry) if entry.kind == "run" else self.comparison(entry)
                value = retitled(value, before.graph, after.graph)
                facts = self._result_facts(entry.kind, entry.id, after, value)
                facts["number"] = self.free_number(entry.kind, after.key, entry.number)
                if entry.kind == "run":
                    usual = Plan(before, entry.model, entry.layers, entry.seed)
                    if entry.inputs == usual.key:
                        facts["inputs"] = replace(usual, dataset=after).key
                self.put([entry.model_copy(update=facts | {"changed": entry.changed})])

    def _put_graph(self, id: str, name: str, history: History[Any]) -> Dataset:
        now = self._packer.unpack(history.present, Dataset)
        entry = GraphEntry(id=id, name=name, data=now.key, edges=now.graph.n_edges, **vars(history))
        self.put([entry])
        return self._opened(entry, entry.present, Dataset)

    def _results(self, kind: type[Any], dataset: Dataset) -> list[Any]:
        return [e for e in self.entries.values() if isinstance(e, kind) and e.data == dataset.key]

    def _result_facts(self, kind: str, id: str, dataset: Dataset, value: object) -> dict[str, Any]:
        as_it_was = replace(dataset, source="run", origin=None, tastes=None)
        return {
            "id": id,
            "changed": time.time(),
            "data": dataset.key,
            "number": self.free_number(kind, dataset.key),
            "graph": dataset.id,
            "graph_title": dataset.title,
            "dataset": self._packer.pack(as_it_was),
            "value": self._packer.pack(value),
        }

    def _opened(self, entry: Entry, packed: Any, kind: type[Value]) -> Value:
        """Unpack a part of an entry, or take it from the cache."""
        name = entry.name if entry.kind == "graph" else None
        key = entry.id, json.dumps([name, packed])
        if (value := self._open.get(key)) is not None:
            return value
        try:
            value = self._packer.unpack(packed, kind)
        except (InputError, MemoryError):
            raise
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{entry.title} is damaged, and was left as it is: {cause}."
            ) from error
        if isinstance(value, Dataset) and name is not None:
            value = replace(value, id=entry.id, name=name)
        return self._open.add(key, value, _OPEN_PER_STORED_BYTE * self.size_of(entry) + 1_000_000)


def _clean(name: str) -> str:
    return " ".join(name.split())[:MOST_NAME_LENGTH]
