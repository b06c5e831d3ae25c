"""How signals are blended, and how their weights and settings are chosen.

    ŷ_ui = lift_i^γ · Σ_s w_s · z_s(u, i) + w · z_sellers(i)

z is a signal's score over its spread among all items, so that one weight suits every user. The sum
is over the personal signals. The trend multiplies them: what is rising gains where it already fits.
"""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache

import numpy as np
from pydantic import Field
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.kernels.ranking import Watch
from explorer.recommenders.settings import Settings
from explorer.recommenders.shared.choosing import Judge, Quality, S, climb
from explorer.recommenders.shared.sequences import has_sequences
from explorer.recommenders.shared.signals import Signal, in_blocks, spread_of
from explorer.recommenders.shared.spectrum import RECENT_GRID, SPECTRUM_GRID, SpectrumSettings

# Each signal's title, and the settings that it depends on. Its weight is `NAME_weight`.
SIGNALS = {
    "lightgcn": ("LightGCN", ()),
    "filter": ("Filter", tuple(SpectrumSettings.model_fields)),
    "next": ("What comes next", ("next_window", "next_recent")),
    "taste": ("Recent taste", ("taste_recent",)),
    "trend": ("Trend", ("trend_window",)),
    "sellers": ("Best sellers", ("sellers_window",)),
}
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
    """Of the signals that are in use."""
    weights = {name: getattr(settings, f"{name}_weight") for name in SIGNALS}
    return {name: weight for name, weight in weights.items() if weight}


def supported(settings: S, graph: Graph) -> S:
    """The settings without the signals that this graph has nothing to say for."""
    dropped = set() if has_sequences(graph) else {"next", "taste"}
    if graph.times is None or graph.time_span[0] == graph.time_span[1]:
        dropped |= {"trend", "sellers"}
    unused = {each for name in dropped for each in (f"{name}_weight", *SIGNALS[name][1])}
    unused |= {"recent"} if graph.times is None else set()
    choose = tuple(name for name in settings.choose if name not in unused)
    return settings.model_copy(
        update={f"{name}_weight": 0.0 for name in dropped} | {"choose": choose}
    )


def standardised(name: str, scores: Tensor) -> Tensor:
    return scores if name == "trend" else scores / spread_of(scores)


def blended(scores: Mapping[str, Tensor], weights: Mapping[str, float]) -> Tensor:
    """From standardised scores. Those that are the same for everyone may be one row."""
    shape = np.broadcast_shapes(*(each.shape for each in scores.values()))  # torch's imports sympy
    total = next(iter(scores.values())).new_zeros(shape)
    for name, rows in scores.items():  # in the order of SIGNALS
        if name == "trend":
            total.mul_(rows ** weights[name])
        else:
            total.add_(rows, alpha=weights[name])
    return total


def chosen(
    start: S, graph: Graph, judge: Judge, signal_for: Callable[[str, S], Signal], watch: Watch
) -> S:
    @lru_cache(len(SIGNALS) + 1)
    def table(name: str, *values: float) -> Tensor:
        settings = start.model_copy(update=dict(zip(SIGNALS[name][1], values, strict=True)))
        scores = signal_for(name, settings).of_users
        if name in ("trend", "sellers"):
            return standardised(name, scores(judge.users))  # one row
        return in_blocks(lambda users: standardised(name, scores(users)), judge.users, graph)

    @cache
    def of_terms(*terms: tuple[str, float, tuple[float, ...]]) -> Quality:
        tables = {name: table(name, *values) for name, _, values in terms}
        weights = {name: weight for name, weight, _ in terms}

        def scores(at: Tensor) -> Tensor:
            rows = slice(int(at[0]), int(at[-1]) + 1)
            some = {name: each[rows] if len(each) > 1 else each for name, each in tables.items()}
            return blended(some, weights).expand(len(at), -1)

        return judge.quality(scores) if terms else 0.0 * judge.users

    def quality(settings: S) -> Quality:
        """While a signal's weight is 0, its settings make no difference and cost nothing."""
        return of_terms(
            *(
                (name, weight, tuple(getattr(settings, each) for each in SIGNALS[name][1]))
                for name, weight in weights_of(settings).items()
            )
        )

    return climb(start, _GRID | SPECTRUM_GRID, quality, watch)
