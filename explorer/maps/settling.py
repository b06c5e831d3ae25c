"""The final map of a trained model, worked out a little at a time so that it can be watched."""

import math
import time
from threading import Lock
from weakref import WeakKeyDictionary

import torch

from explorer.errors import InputError
from explorer.kernels.propagation import Embeddings
from explorer.maps.layout import SEARCHING
from explorer.maps.mapper import Map, Mapper
from explorer.progress import SILENT, Progress
from explorer.recommenders.base import Recommender


class Settling:
    """A map under way. Callers of `work` lay it out, so no thread runs for a map nobody sees."""

    @torch.no_grad()
    def __init__(
        self, model: Recommender, start: Map | Mapper | None, vectors: Embeddings | None
    ) -> None:
        """`start` is an earlier map or a training's mapper. `vectors` saves a forward pass."""
        vectors = vectors or model.embeddings()
        if vectors is None:
            raise InputError(f"{model.card.title} has no embeddings, and so no map.")
        mapper = start if isinstance(start, Mapper) else Mapper(model.graph, model.device, start)
        self.vectors = vectors.map(lambda half: half.float().cpu())
        self.map: Map | None = None  # the latest
        self.share = 0.0  # of the work
        self._work = mapper, vectors, mapper.settling(vectors)
        self._lock = Lock()  # a page and an export may take turns at one map

    @property
    def done(self) -> bool:
        return self.map is not None and self.map.settled

    def work(self, seconds: float = math.inf, progress: Progress = SILENT) -> Map | None:
        """Go on for about this long. There is no map until the neighbours are found."""
        deadline, is_late = time.monotonic() + seconds, False
        while not is_late:
            with self._lock:
                if self.done:
                    break
                is_late = self._step(deadline)
            progress(self.share)
        return self.map

    def _step(self, deadline: float) -> bool:
        """Take one short step of the layout, and return whether the time is up."""
        mapper, vectors, steps = self._work
        try:
            share = next(steps, 1.0)
        except BaseException:  # After a Ctrl-C, the ended generator would look finished.
            self._work = mapper, vectors, mapper.settling(vectors)
            raise
        is_late = time.monotonic() >= deadline
        if share == 1 or (is_late and share > SEARCHING):
            self.map = mapper.look(vectors, settled=share == 1)
        self.share = share
        if self.done:
            del self._work
        return is_late


_settlings: WeakKeyDictionary[Recommender, Settling] = WeakKeyDictionary()


def settling_of(
    model: Recommender, start: Map | Mapper | None = None, vectors: Embeddings | None = None
) -> Settling:
    """The model's one map, which every page and export shows."""
    if model not in _settlings:
        _settlings[model] = Settling(model, start, vectors)
    return _settlings[model]


class Series:
    """Maps of several models of one graph, each begun from another so that they match."""

    def __init__(
        self,
        models: list[Recommender],
        first: int = 0,
        start: Map | None = None,
        vectors: list[Embeddings | None] | None = None,
        earlier: "Series | None" = None,
    ) -> None:
        """A model that was in an `earlier` series keeps its map, and the others match it."""
        self.models, self.first = models, first
        self._vectors = vectors or [None] * len(models)
        self._kept: WeakKeyDictionary[Recommender, Settling] = WeakKeyDictionary()
        if earlier and len(models) > 1 and any(model in earlier._kept for model in models):
            self._kept = earlier._kept
        else:
            lead = models[first]
            self._kept[lead] = settling_of(lead, start, self._vectors[first])

    @property
    def settlings(self) -> list[Settling | None]:
        return [self._kept.get(model) for model in self.models]

    @property
    def maps(self) -> list[Map | None]:
        return [settling.map if settling else None for settling in self.settlings]

    @property
    def done(self) -> bool:
        return all(settling and settling.done for settling in self.settlings)

    @property
    def share(self) -> float:
        return sum(each.share for each in self.settlings if each) / len(self.models)

    def work(self, seconds: float = math.inf) -> None:
        """Finish the maps that are begun, and then begin each other one from a finished one."""
        deadline, finished = time.monotonic() + seconds, None
        waiting = zip(self.models, self._vectors, strict=True)
        for model, vectors in sorted(waiting, key=lambda each: each[0] not in self._kept):
            if model not in self._kept:
                self._kept[model] = Settling(model, finished, vectors)
            finished = self._kept[model].work(deadline - time.monotonic())
            if not self._kept[model].done:
                return
