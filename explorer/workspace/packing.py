"""Typed values as JSON and blobs, and back.

Unpacking follows the type that the caller asks for. The data never names a class or a function, so
nothing in it can execute. A dataclass is stored by its fields' names: one that is added needs a
default, and one that is renamed needs a new FORMAT.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
import safetensors.numpy
import safetensors.torch
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from explorer.graph.graph import Graph
from explorer.runs.run import Run
from explorer.runs.storage import pack_graph, pack_run, unpack_graph, unpack_run
from explorer.workspace.store import Store, references

Value = TypeVar("Value")
_hints = cache(get_type_hints)
_adapter = cache(TypeAdapter)


class Packer:
    """Remembers graphs, runs and data sets by identity, so each is packed or unpacked once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._packed: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
        self._opened: WeakValueDictionary[tuple[type, str], Any] = WeakValueDictionary()

    def pack(self, value: Any) -> Any:
        """Returns the value as JSON, and stores its blobs. Call it inside `Store.changing`."""
        if not _has_identity(type(value)):
            return self._pack(value)
        known = self._packed.get(value)
        if known and references(known) <= self._store.sizes.keys() - self._store.damaged_blobs:
            return json.loads(known)
        packed = self._pack(value)
        self._remember(value, json.dumps(packed))
        return packed

    def unpack(self, packed: Any, kind: type[Value]) -> Value:
        if not _has_identity(kind):
            return self._unpack(packed, kind)
        text = json.dumps(packed)
        if (value := self._opened.get((kind, text))) is None:
            value = self._unpack(packed, kind)
            self._remember(value, text)
        return value

    def _remember(self, value: Any, text: str) -> None:
        self._packed[value] = text
        self._opened.setdefault((type(value), text), value)

    def _pack(self, value: Any) -> Any:
        if isinstance(value, bytes):
            return self._store.put_blob(value)
        if isinstance(value, np.ndarray):
            return self.pack(safetensors.numpy.save({"array": np.ascontiguousarray(value)}))
        if isinstance(value, Graph | Run):
            facts, tensors = pack_graph(value) if isinstance(value, Graph) else pack_run(value)
            packed = {
                "facts": self.pack(json.dumps(facts).encode()),
                "tensors": self.pack(safetensors.torch.save(tensors)),
            }
            return packed | ({"data": self.pack(value.data)} if isinstance(value, Run) else {})
        if is_dataclass(value):
            names = [field.name for field in fields(value) if field.init]
            return {name: self.pack(getattr(value, name)) for name in names}
        if hasattr(value, "_asdict"):
            return {name: self.pack(part) for name, part in value._asdict().items()}
        if isinstance(value, Mapping):
            return [self.pack(pair) for pair in value.items()]
        if isinstance(value, tuple | list):
            return [self.pack(each) for each in value]
        return value.item() if isinstance(value, np.generic) else to_jsonable_python(value)

    def _unpack(self, packed: Any, kind: Any) -> Any:
        outer, inner = get_origin(kind) or kind, get_args(kind)
        if outer in (Union, UnionType):
            if packed is None and type(None) in inner:
                return None
            *others, last = (option for option in inner if option is not type(None))
            for option in others:
                with suppress(ValueError, TypeError):
                    return self.unpack(packed, option)
            return self.unpack(packed, last)
        if kind is bytes:
            return self._store.blob(str(packed).removeprefix("blob:"))
        if outer is np.ndarray or getattr(outer, "__name__", "") == "NDArray":
            return safetensors.numpy.load(self.unpack(packed, bytes))["array"]
        if kind in (Graph, Run):
            facts = json.loads(self.unpack(packed["facts"], bytes))
            tensors = safetensors.torch.load(self.unpack(packed["tensors"], bytes))
            if kind is Graph:
                return unpack_graph(facts, tensors)
            return unpack_run(facts, tensors, self.unpack(packed["data"], Graph))
        if is_dataclass(kind) or hasattr(kind, "_asdict"):
            hints = _hints(kind).items()
            return kind(**{n: self.unpack(packed[n], hint) for n, hint in hints if n in packed})
        if outer in (dict, Mapping):
            return {self.unpack(k, inner[0]): self.unpack(v, inner[1]) for k, v in packed}
        if outer is Sequence:
            return tuple(self.unpack(each, inner[0]) for each in packed)
        if outer in (tuple, list):
            kinds = inner if outer is tuple and ... not in inner else inner[:1] * len(packed)
            return outer(self.unpack(*pair) for pair in zip(packed, kinds, strict=True))
        return _adapter(kind).validate_python(packed)


def _has_identity(kind: Any) -> bool:
    return is_dataclass(kind) and kind.__hash__ is object.__hash__
