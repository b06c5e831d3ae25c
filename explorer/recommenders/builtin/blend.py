"""LightGCN, blended with walks on the graph that know of time. See `shared.blending`.

While LightGCN trains, it scores alone. The other signals join it after its last step.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Self

import numpy as np
import torch
from pydantic import model_validator
from torch import Tensor

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.kernels.dense import row_products
from explorer.kernels.norms import unit_rows
from explorer.kernels.ranking import Scorer
from explorer.kernels.sparse import SparseRows
from explorer.progress import Progress
from explorer.recommenders.abilities import CAPTURED, SIGNALS
from explorer.recommenders.builtin.lightgcn import LightGCN, LightGCNSettings
from explorer.recommenders.builtin.trending import lift, recent_sales
from explorer.recommenders.search import evaluator_for
from explorer.recommenders.shared import blending
from explorer.recommenders.shared.blending import blended, weights_of
from explorer.recommenders.shared.sequences import next_walk
from explorer.recommenders.shared.signals import (
    Signal,
    Walk,
    for_everyone,
    from_walk,
    shares_of,
    spread_of,
)
from explorer.recommenders.shared.spectrum import Spectrum


class BlendSettings(blending.BlendingSettings, LightGCNSettings):
    @model_validator(mode="after")
    def _some_signal_scores(self) -> Self:
        if not weights_of(self).keys() - {"trend"}:
            raise ValueError("a blend needs a weight above 0, besides the trend's")
        return self

    def suited_to(self, graph: Graph) -> Self:
        suited = blending.supported(self, graph)
        if not weights_of(suited).keys() - {"trend"}:
            raise InputError("Every signal that has a weight needs times, and this graph has none.")
        return suited

    def ablation_steps(self, timed: bool) -> dict[str, Self]:
        if not timed:
            return {"+ filter": self}
        # Where all the personal signals have no weight, LightGCN stands in for them.
        stand_in = {"lightgcn_weight": self.lightgcn_weight or float(not self.filter_weight)}
        no_trend = {"trend_weight": 0.0, "sellers_weight": 0.0}
        no_recency = {"next_weight": 0.0, "taste_weight": 0.0, "recent": 0.0}
        recency = {} if self.next_weight or self.taste_weight else stand_in
        return {
            "+ filter": self.model_copy(update=no_trend | no_recency | stand_in),
            "+ recency": self.model_copy(update=no_trend | recency),
            "+ trend": self,
        }


class Blend(LightGCN):
    name = "blend"
    abilities = (CAPTURED, SIGNALS)
    settings: BlendSettings

    def __init__(self, graph: Graph, settings: BlendSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        self.spectrum = Spectrum(graph, settings.decomposition, device)
        self.joined = False  # The other signals join LightGCN after its last step.
        self._in_use: dict[str, Signal] = {}

    @classmethod
    def memory_needed(cls, graph: Graph, settings: BlendSettings) -> float:
        return super().memory_needed(graph, settings) + Spectrum.memory_needed(graph, settings)

    @torch.no_grad()
    def finish(self, validation: HeldOut | None, progress: Progress) -> bool:
        settings, spectrum_for = self.settings, self.spectrum.fit(progress.part(end=0)).variants()
        if evaluator := evaluator_for(settings, validation, self.device):
            make = self._maker(spectrum_for)
            settings = blending.chosen(settings, self.graph, evaluator, make, self.device, progress)
        self.settings, self.spectrum = settings, spectrum_for(settings)
        self.joined = True
        return True

    def get_extra_state(self) -> Tensor:
        return torch.full((), self.joined, device=self.device)

    def set_extra_state(self, state: Tensor) -> None:
        self.joined, self._in_use = bool(state), {}

    def scorer(self) -> Scorer:
        if not self.joined:
            return super().scorer()
        return blending.scorer(self._signals(), weights_of(self.settings), self.graph)

    def score_history(self, items: Tensor) -> Tensor:
        if not self.joined:
            return super().score_history(items)
        rows = {name: signal.of_history(items) for name, signal in self._signals().items()}
        return blended(rows, weights_of(self.settings))

    def score_newcomer(self) -> np.ndarray:
        if self.graph.times is None:
            return super().score_newcomer()
        return recent_sales(self.graph, self.settings.sellers_window)

    def signal_shares(self, user: int, item: int) -> dict[str, tuple[float, Tensor]] | None:
        """Return what each signal adds to the score, in all and through each history item."""
        if not self.joined:
            return None
        found: dict[str, tuple[float, Tensor]] = {}
        weights = weights_of(self.settings)
        for name, signal in self._signals().items():
            row, title = signal.of_users(np.array([user]))[0], blending.SIGNALS[name].title
            if name == "trend":  # It multiplies the signals before it, so its share is the change.
                gain = float(row[item] ** weights[name] - 1)
                total = sum(total for total, _ in found.values())
                shares = sum((shares for _, shares in found.values()), signal.shares(user, item))
                found[title] = gain * total, gain * shares
            else:
                scale = weights[name] / spread_of(row)
                found[title] = float(row[item] * scale), signal.shares(user, item) * scale
        return found

    def history_shares(self, user: int, item: int) -> Tensor | None:
        by_signal = self.signal_shares(user, item)
        return None if by_signal is None else torch.stack([s for _, s in by_signal.values()]).sum(0)

    @torch.no_grad()
    def _signals(self) -> dict[str, Signal]:
        if not self._in_use:
            make = self._maker(lambda _: self.spectrum)
            self._in_use = {name: make(name, self.settings) for name in weights_of(self.settings)}
        return self._in_use

    def _maker(
        self, spectrum_for: Callable[[BlendSettings], Spectrum]
    ) -> Callable[[str, BlendSettings], Signal]:
        graph, device = self.graph, self.device
        units = unit_rows(self.embeddings().items)
        next_for = lru_cache(2)(partial(next_walk, graph, device=device))

        def make(name: str, settings: BlendSettings) -> Signal:
            match name:
                case "filter":
                    return spectrum_for(settings).signal(settings)
                case "next":
                    return from_walk(next_for(settings.next_window), graph, settings.next_recent)
                case "taste":
                    return from_walk(_through(units, units), graph, settings.taste_recent)
                case "trend":
                    return for_everyone(lift(graph, settings.trend_window), graph, device)
                case "sellers":
                    return for_everyone(recent_sales(graph, settings.sellers_window), graph, device)
            return self._own_signal()

        return make

    def _own_signal(self) -> Signal:
        final, sent, exponent = self.embeddings(), self.sent(), self.settings.degree_exponent
        degrees = self.floats(self.graph.strengths[1] + 1)
        towards = sent * degrees[:, None] ** -exponent if self.settings.layers else final.items
        return Signal(
            lambda users: row_products(final.items, final.users[users]).T,
            lambda items: final.items @ towards[items].sum(0),
            partial(shares_of, _through(sent, final.items), self.graph.normalised_by(exponent)),
        )


def _through(sent: Tensor, items: Tensor) -> Walk:
    """Score each item by its dot product with the sum of `sent` over a history."""
    return lambda histories: row_products(items, SparseRows.of(histories, sent.device) @ sent).T
