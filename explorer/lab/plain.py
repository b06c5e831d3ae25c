"""LightGCN in plain PyTorch, to be read: dense matrices, and a line for each equation.

It needs nothing but torch. R has a row for each user and a column for each item, with a 1 for each
edge. Every other matrix has a row for each node: the users, then the items.
"""

import torch
from torch import Tensor


def adjacency(R: Tensor) -> Tensor:
    r"""The graph: $A = \begin{pmatrix} 0 & R \\ R^\top & 0 \end{pmatrix}$"""
    A = torch.zeros(sum(R.shape), sum(R.shape))
    A[: len(R), len(R) :] = R
    return A + A.T


def normalised(A: Tensor) -> Tensor:
    r"""Edge weights: $\tilde A_{ab} = A_{ab} \big/ \sqrt{d_a\, d_b}$"""
    d = A.sum(1).clamp(min=1)
    return A / (d[:, None] * d).sqrt()


def layers(A_tilde: Tensor, E0: Tensor, K: int) -> list[Tensor]:
    r"""The layers: $E^{(k)} = \tilde A E^{(k-1)} = \tilde A^k E^{(0)}$"""
    return [A_tilde.matrix_power(k) @ E0 for k in range(K + 1)]


def embeddings(E_layers: list[Tensor]) -> Tensor:
    r"""Their average: $E = \tfrac{1}{K+1} \sum_{k=0}^{K} E^{(k)}$"""
    return torch.stack(E_layers).mean(0)


def score(E: Tensor, u: Tensor, i: Tensor) -> Tensor:
    r"""A score: $\hat y_{ui} = e_u \cdot e_i$"""
    return (E[u] * E[i]).sum(1)


def bpr(E: Tensor, u: Tensor, i: Tensor, j: Tensor) -> Tensor:
    r"""The BPR loss: $-\ln \sigma(\hat y_{ui} - \hat y_{uj})$"""
    return -torch.nn.functional.logsigmoid(score(E, u, i) - score(E, u, j)).mean()


def penalty(E0: Tensor, u: Tensor, i: Tensor, j: Tensor, weight: float) -> Tensor:
    r"""The penalty: $\tfrac{\lambda}{2} \sum_{n \in \{u, i, j\}} \|e_n^{(0)}\|^2$"""
    return weight / 2 * E0[torch.cat([u, i, j])].square().sum() / len(u)


def train(R: Tensor, K: int = 3, dimensions: int = 8, steps: int = 100) -> Tensor:
    """The final embeddings. Every user must lack at least one item."""
    A_tilde, (u, items) = normalised(adjacency(R)), R.nonzero().T
    i = len(R) + items
    E0 = (0.1 * torch.randn(sum(R.shape), dimensions)).requires_grad_()
    optimiser = torch.optim.Adam([E0], lr=0.02)
    for _ in range(steps):
        j = len(R) + torch.multinomial(1 - R[u], 1)[:, 0]  # for each edge, an item that u lacks
        loss = bpr(embeddings(layers(A_tilde, E0, K)), u, i, j) + penalty(E0, u, i, j, 0.01)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return embeddings(layers(A_tilde, E0, K)).detach()
