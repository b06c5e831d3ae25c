"""A graph filter with no training steps: EASE's solution on a normalised graph, at any size.

    ŷ_u = r_u D_i^−b B D_i^(b+p)        B ∝ G (G + μI)⁻¹

r_u is the user's history, in which recent items may count for more.
"""

from typing import Self

import torch
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.kernels.ranking import Scorer
from explorer.progress import Progress
from explorer.recommenders.abilities import NEEDS_ONLY_HISTORY
from explorer.recommenders.base import Recommender
from explorer.recommenders.search import Metric, evaluator_for, search_grids
from explorer.recommenders.settings import Settings
from explorer.recommenders.shared.signals import in_blocks
from explorer.recommenders.shared.spectrum import SPECTRUM_GRID, Spectrum, SpectrumSettings


class FilterSettings(SpectrumSettings, Settings):
    def suited_to(self, graph: Graph) -> Self:
        choose = tuple(name for name in self.choose if name != "recent" or graph.times is not None)
        return self.model_copy(update={"choose": choose})


class Filter(Recommender):
    name = "filter"
    abilities = (NEEDS_ONLY_HISTORY,)
    settings: FilterSettings

    def __init__(self, graph: Graph, settings: FilterSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        self.spectrum = Spectrum(graph, settings.decomposition, device)

    @classmethod
    def memory_needed(cls, graph: Graph, settings: FilterSettings) -> float:
        return super().memory_needed(graph, settings) + Spectrum.memory_needed(graph, settings)

    def prepare(self) -> None:
        self.spectrum.fit(self.progress)

    def finish(self, validation: HeldOut | None, progress: Progress) -> bool:
        evaluator = evaluator_for(self.settings, validation, self.device)
        if evaluator is None:
            return False
        spectrum_for = self.spectrum.variants()

        def metric(settings: FilterSettings) -> Metric:
            scores = spectrum_for(settings).signal(settings).of_users
            return evaluator.of_scores(
                lambda at: in_blocks(scores, evaluator.users[at.cpu().numpy()], self.graph)
            )

        chosen = search_grids(self.settings, SPECTRUM_GRID, metric, progress)
        self.spectrum, self.settings = spectrum_for(chosen), chosen
        return True

    def parameter_count(self) -> int:
        return self.spectrum.vectors.numel()

    def scorer(self) -> Scorer:
        scores = self.spectrum.signal(self.settings).of_users
        return lambda users: in_blocks(scores, users.cpu().numpy(), self.graph)

    def score_history(self, items: Tensor) -> Tensor:
        return self.spectrum.signal(self.settings).of_history(items)

    def history_shares(self, user: int, item: int) -> Tensor:
        return self.spectrum.signal(self.settings).shares(user, item)
