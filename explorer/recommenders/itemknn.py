"""Item-based nearest neighbours (Deshpande and Karypis, TOIS 2004).

ŷ_ui = Σ_{j ∈ N(u)} cos(r_j, r_i) · [i ∈ nearest(j)]
"""

from scipy import sparse
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.kernels.ranking import Scorer
from explorer.recommenders.knn import KNN


class ItemKNN(KNN):
    @staticmethod
    def rows(graph: Graph) -> sparse.csr_array:
        return graph.matrix.T.tocsr()

    def scorer(self) -> Scorer:
        return self.product_scorer(self.graph.matrix, self.similarity())

    def score_history(self, items: Tensor) -> Tensor:
        return self.on_device(self.similarity()[items.cpu().numpy()].sum(0))

    def history_shares(self, user: int, item: int) -> Tensor:
        history = self.graph.history(user).tolist()
        return (self.similarities[history] * (self.neighbours[history] == item)).sum(1)
