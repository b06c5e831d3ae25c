"""User-based nearest neighbours (Resnick et al., CSCW 1994).

ŷ_ui = Σ_{v ∈ nearest(u)} cos(r_u, r_v) · r_vi
"""

import numpy as np
from scipy import sparse
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.kernels.ranking import Scorer
from explorer.recommenders.abilities import NEEDS_ONLY_HISTORY
from explorer.recommenders.shared.knn import KNN, highest, product_scorer, unit_length


class UserKNN(KNN):
    name = "userknn"
    abilities = (NEEDS_ONLY_HISTORY,)

    @staticmethod
    def rows(graph: Graph) -> sparse.csr_array:
        return graph.matrix

    def scorer(self) -> Scorer:
        return product_scorer(self.similarity(), self.graph.matrix)

    def score_history(self, items: Tensor) -> Tensor:
        matrix = self.graph.matrix
        cosines = unit_length(matrix)[:, items.cpu().numpy()].sum(1) / np.sqrt(len(items))
        nearest = highest(cosines, self.settings.neighbours)
        return self.floats(cosines[nearest] @ matrix[nearest])

    def history_shares(self, user: int, item: int) -> Tensor:
        """A neighbour's cosine is a sum of equal parts, one for each item that the two share."""
        history = self.graph.history(user)
        nearest = self.neighbours[user][self.similarities[user] > 0].cpu().numpy()
        theirs = self.graph.matrix[nearest]
        has_item = theirs[:, [item]].toarray()[:, 0]
        return self.floats(has_item @ unit_length(theirs)[:, history] / np.sqrt(len(history)))
