"""Carrying runs and comparisons over to a graph of which only the item table has changed."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.recommenders.abilities import NEW_ITEMS
from explorer.runs.run import Run
from explorer.runs.storage import pack_run, unpack_run
from explorer.workspace.dataset import Dataset

Result = TypeVar("Result")


def differ_only_in_item_table(one: Dataset, other: Dataset) -> bool:
    if one.key == other.key or one.graph.n_edges != other.graph.n_edges:
        return False
    return (
        replace(one, graph=replace(one.graph, item_table=other.graph.item_table)).key == other.key
    )


def retitled(result: Result, old: Graph, new: Graph) -> Result:
    """The result with `new`'s item table. Refused if a model in it may have read the old one."""
    done: dict[int, Any] = {id(old): new}  # what was one object stays one

    def carry(value: Any) -> Any:
        if id(value) not in done:
            done[id(value)] = _carry(value)
        return done[id(value)]

    def _carry(value: Any) -> Any:
        if isinstance(value, Graph):
            if value.digest == old.digest:
                return new
            is_part = value.item_ids.equals(old.item_ids)
            return replace(value, item_table=new.item_table) if is_part else value
        if isinstance(value, Run):
            return _run_on(value, new)
        if is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in fields(value) if field.init]
            return replace(value, **{name: carry(getattr(value, name)) for name in names})
        if isinstance(value, dict):
            return {key: carry(each) for key, each in value.items()}
        return tuple(map(carry, value)) if type(value) is tuple else value

    return carry(result)


def _run_on(run: Run, graph: Graph) -> Run:
    if run.model.can(NEW_ITEMS) or run.record.plugin:
        raise InputError("This model may have learned from the item table.")
    moved = unpack_run(*pack_run(run), graph, run.model.device)
    record = moved.record
    record.data_digest = graph.digest
    if moved.split:
        record.split_digest = moved.split.digest
    elif record.split_digest:  # of the graph and a test file
        record.split_digest = record.split_digest.replace(run.data.digest, graph.digest)
    return moved
