"""How signals are blended, and how their weights and settings are chosen.

    ŷ_ui = lift_i^γ · Σ_s w_s · z_s(u, i) + w · z_sellers(i)

z is a signal's score over its spread among all items, so that one weight suits every user. The sum
is over the personal signals. The trend multiplies them: what is rising gains where it already fits.
"""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.ranking import NO_ITEM, Scorer, best_places, top_n
from explorer.progress import Progress
from explorer.recommenders.search import SOFT_TOP, Evaluator, Metric, S, search_grids
from explorer.recommenders.settings import Settings
from explorer.recommenders.shared.sequences import has_sequences
from explorer.recommenders.shared.signals import Signal, in_blocks, spread_of
from explorer.recommenders.shared.spectrum import RECENT_GRID, SPECTRUM_GRID, SpectrumSettings


class Term(NamedTuple):
    title: str
    settings: tuple[str, ...] = ()  # those that it depends on, apart from its `NAME_weight`


SIGNALS = {
    "lightgcn": Term("LightGCN"),
    "filter": Term("Filter", tuple(SpectrumSettings.model_fields)),
    "next": Term("What comes next", ("next_window", "next_recent")),
    "taste": Term("Recent taste", ("taste_recent",)),
    "trend": Term("Trend", ("trend_window",)),
    "sellers": Term("Best sellers", ("sellers_window",)),
}
_CANDIDATES = 600  # for each user, in the search
_WEIGHTS = (0, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
_WINDOWS = (0.004, 0.01, 0.03, 0.08, 0.2)
_GRID = {
    **{f"{name}_weight": _WEIGHTS for name in reversed(SIGNALS)},
    "trend_weight": (0, 0.125, 0.25, 0.5, 0.75, 1, 1.5),
    "trend_window": _WINDOWS,
    "sellers_window": _WINDOWS,
    "next_recent": RECENT_GRID,
    "taste_recent": RECENT_GRID,
    "next_window": (2, 8, 24),
}


class BlendingSettings(SpectrumSettings):
    lightgcn_weight: float = Field(ge=0, description="The weight of LightGCN's own score")
    filter_weight: float = Field(ge=0, description="The weight of the graph filter")
    next_weight: float = Field(ge=0, description="The weight of what came next for others")
    taste_weight: float = Field(ge=0, description="The weight of likeness to recent items")
    trend_weight: float = Field(ge=0, le=4, description="γ: scores are multiplied by lift^γ")
    sellers_weight: float = Field(ge=0, description="The weight of the recent best sellers")
    next_window: float = Field(gt=0, description="How many places later an item still comes next")
    next_recent: float = Field(ge=0, description="h, for the history that next starts from")
    taste_recent: float = Field(ge=0, description="h, for the history that recent taste sums")
    trend_window: float = Field(gt=0, description="The share of the edges that counts as recent")
    sellers_window: float = Field(gt=0, description="The same, for the best sellers")


def weights_of(settings: Settings) -> dict[str, float]:
    """Return the weights of the signals that are in use."""
    weights = {name: getattr(settings, f"{name}_weight") for name in SIGNALS}
    return {name: weight for name, weight in weights.items() if weight}


def supported(settings: S, graph: Graph) -> S:
    """Switch off the signals that need times or sequences, where the graph lacks them."""
    dropped = set() if has_sequences(graph) else {"next", "taste"}
    if graph.times is None or graph.time_span[0] == graph.time_span[1]:
        dropped |= {"trend", "sellers"}
    unused = {each for name in dropped for each in (f"{name}_weight", *SIGNALS[name].settings)}
    unused |= {"recent"} if graph.times is None else set()
    choose = tuple(name for name in settings.choose if name not in unused)
    return settings.model_copy(
        update={f"{name}_weight": 0.0 for name in dropped} | {"choose": choose}
    )


def blended(
    scores: Mapping[str, Tensor], weights: Mapping[str, float], are_standardised: bool = False
) -> Tensor:
    """Apply the formula above. A signal that is the same for everyone may have a single row."""
    total = torch.zeros_like(next(iter(scores.values())))
    for name, rows in scores.items():  # in the order of SIGNALS
        if name == "trend":
            total.mul_(rows ** weights[name])
        elif are_standardised:
            total.add_(rows, alpha=weights[name])
        else:
            total.addcmul_(rows, weights[name] / spread_of(rows))
    return total


def scorer(signals: Mapping[str, Signal], weights: Mapping[str, float], graph: Graph) -> Scorer:
    def scores(users: Indices) -> Tensor:
        rows = {name: each.of_users(users) for name, each in signals.items()}
        return blended(rows, weights).expand(len(users), -1)

    return lambda users: in_blocks(scores, users.cpu().numpy(), graph)


def chosen(
    start: S,
    graph: Graph,
    evaluator: Evaluator,
    signal_for: Callable[[str, S], Signal],
    device: torch.device,
    progress: Progress,
) -> S:
    """Tune the blend. Only each user's candidates are ranked, so large catalogues cost no more."""
    signals = {
        name: signal_for(name, start)
        for name in SIGNALS
        if name in weights_of(start) or f"{name}_weight" in start.choose
    }
    candidates = _candidates(signals, evaluator.users, graph, device)
    is_padding, columns = candidates == NO_ITEM, candidates.clamp(min=0)

    @lru_cache(2 * len(SIGNALS))
    def table(name: str, *values: float) -> Tensor:
        settings = start.model_copy(update=dict(zip(SIGNALS[name].settings, values, strict=True)))
        signal = signal_for(name, settings)

        def at_candidates(rows: Indices) -> Tensor:
            scores = signal.of_users(evaluator.users[rows])
            picked = scores.expand(len(rows), -1).gather(1, columns[rows[0] : rows[-1] + 1])
            return picked if name == "trend" else picked / spread_of(scores)

        return in_blocks(at_candidates, np.arange(len(evaluator.users)), graph).contiguous()

    @cache
    def of_terms(*terms: tuple[str, float, tuple[float, ...]]) -> Metric:
        if not terms:
            return 0.0 * evaluator.users
        tables = {name: table(name, *values) for name, _, values in terms}
        scores = blended(tables, {name: weight for name, weight, _ in terms}, are_standardised=True)
        best = best_places(
            scores.masked_fill_(is_padding, -torch.inf), min(SOFT_TOP, graph.n_items)
        )
        return evaluator.of_lists(candidates.gather(1, best).cpu().numpy())

    def metric(settings: S) -> Metric:
        """While a signal's weight is 0, its settings make no difference and cost nothing."""
        return of_terms(
            *(
                (name, weight, tuple(getattr(settings, each) for each in SIGNALS[name].settings))
                for name, weight in weights_of(settings).items()
            )
        )

    return search_grids(start, _GRID | SPECTRUM_GRID, metric, progress)


def _candidates(
    signals: Mapping[str, Signal], users: Indices, graph: Graph, device: torch.device
) -> Tensor:
    """Return each user's best new items under equal weights, in the order that breaks ties."""
    alike = scorer(signals, dict.fromkeys(signals, 1.0) | {"trend": 0.5}, graph)
    items = top_n(alike, users, graph.matrix, _CANDIDATES, graph.item_tie_order, device).items
    in_order = np.argsort(np.argsort(graph.item_tie_order)[items])
    return torch.as_tensor(np.take_along_axis(items, in_order, 1), device=device)
