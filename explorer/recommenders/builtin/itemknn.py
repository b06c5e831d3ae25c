"""Item-based nearest neighbours (Sarwar et al., WWW 2001).

    ŷ_ui = Σ_{j ∈ nearest(i)} cos(r_i, r_j) · r_uj

When centred, it is item i's mean plus the cosine-weighted average of r_uj less item j's mean.
"""

from pydantic import Field
from scipy import sparse
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.kernels.ranking import Scorer
from explorer.recommenders.abilities import NEEDS_ONLY_HISTORY
from explorer.recommenders.shared.knn import KNN, KNNSettings, product_scorer


class ItemKNNSettings(KNNSettings):
    centred: bool = Field(description="Average over neighbours, each less its item's mean")


class ItemKNN(KNN):
    name = "itemknn"
    abilities = (NEEDS_ONLY_HISTORY,)
    settings: ItemKNNSettings

    @staticmethod
    def rows(graph: Graph) -> sparse.csr_array:
        return graph.matrix.T.tocsr()

    def scorer(self) -> Scorer:
        votes = product_scorer(self.graph.matrix, self._weights().T.tocsr())
        offsets = self._offsets()
        return lambda users: votes(users).add_(offsets)

    def score_history(self, items: Tensor) -> Tensor:
        return self.floats(self._weights()[:, items.cpu().numpy()].sum(1)) + self._offsets()

    def history_shares(self, user: int, item: int) -> Tensor | None:
        if self.settings.centred:
            return None
        return self.floats(self._weights()[[item]].toarray()[0, self.graph.history(user)])

    def _offsets(self) -> Tensor:
        means = self.graph.item_degrees / self.graph.n_users * self.settings.centred
        return self.floats(means - self._weights() @ means)

    def _weights(self) -> sparse.csr_array:
        cosines = self.similarity()
        if not self.settings.centred:
            return cosines
        return sparse.diags_array(1 / cosines.sum(1).clip(1e-12)) @ cosines
