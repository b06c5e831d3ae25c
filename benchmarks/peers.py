"""Other LightGCNs, each as a function that takes one training step.

The peers get their triples from our sampler, which is quicker than any of their own.
"""

from collections.abc import Callable

import torch
from scipy import sparse
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.kernels.sampling import Edges

DIMENSIONS, LAYERS, BATCH, RATE, PENALTY = 64, 3, 2048, 1e-3, 1e-4


def pyg_step(
    graph: Graph, device: torch.device, users: int = BATCH, negatives: int = 1
) -> Callable[[], None]:
    """PyG's LightGCN on a normalised CSR tensor, its fastest form: the "peer step"."""
    from torch_geometric.nn import LightGCN

    adjacency, draw = _adjacency(graph, device), _sampler(graph, device, users, negatives)
    model = LightGCN(adjacency.shape[0], DIMENSIONS, LAYERS, normalize=False).to(device)
    optimiser = torch.optim.Adam(model.parameters(), lr=RATE)

    def step() -> None:
        user, positive, negative = draw()
        pairs = torch.stack(
            [
                torch.cat([user, user.repeat_interleave(negatives)]),
                torch.cat([positive, negative]),
            ]
        )
        optimiser.zero_grad()
        scores = model(adjacency, pairs)
        model.recommendation_loss(
            scores[:users].repeat_interleave(negatives),
            scores[users:],
            node_id=pairs.unique(),
            lambda_reg=PENALTY,
        ).backward()
        optimiser.step()

    return step


def plain_torch_step(graph: Graph, device: torch.device) -> Callable[[], None]:
    """What a careful torch user writes: a CSR product, a symmetric backward pass and fused Adam."""
    adjacency, draw = _adjacency(graph, device, torch.int32), _sampler(graph, device, BATCH, 1)
    table = (0.1 * torch.randn(adjacency.shape[0], DIMENSIONS, device=device)).requires_grad_()
    optimiser = torch.optim.Adam([table], lr=RATE, fused=True)

    def layer_mean(vectors: Tensor) -> Tensor:
        total = vectors
        for _ in range(LAYERS):
            total = torch.addmm(vectors, adjacency, total)
        return total.div_(LAYERS + 1)

    def step() -> None:
        rows = torch.stack(draw())
        final = layer_mean(table.detach()).requires_grad_()
        user, positive, negative = final[rows]
        loss = torch.nn.functional.softplus((user * (negative - positive)).sum(1)).mean()
        optimiser.zero_grad()
        (loss + PENALTY / (2 * BATCH) * table[rows].square().sum()).backward()
        table.grad += layer_mean(final.grad)
        optimiser.step()

    return step


def _adjacency(graph: Graph, device: torch.device, index: torch.dtype = torch.int64) -> Tensor:
    whole = sparse.block_array([[None, graph.normalised], [graph.normalised.T, None]], format="csr")
    return torch.sparse_csr_tensor(
        torch.as_tensor(whole.indptr, dtype=index),
        torch.as_tensor(whole.indices, dtype=index),
        torch.as_tensor(whole.data, dtype=torch.float32),
        whole.shape,
        check_invariants=False,
    ).to(device)


def _sampler(
    graph: Graph, device: torch.device, count: int, negatives: int
) -> Callable[[], tuple[Tensor, Tensor, Tensor]]:
    edges, generator = Edges(graph.matrix, device), torch.Generator(device)

    def draw() -> tuple[Tensor, Tensor, Tensor]:
        users = torch.randint(graph.n_users, (count,), device=device, generator=generator)
        positive = edges.own_items(users, 1, generator).flatten().long()
        negative = edges.other_items(users, negatives, generator).flatten().long()
        return users, positive + graph.n_users, negative + graph.n_users

    return draw
