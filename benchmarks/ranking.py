"""The top 20 for all Gowalla users, with known items masked, beside implicit."""

from functools import partial

import numpy as np
import torch
from scipy import sparse

from benchmarks.data import train_and_test
from benchmarks.timing import in_turn, print_table, seconds
from explorer.kernels.ranking import top_n
from explorer.runs.make import train

TOP = 20


def brute_force(users: torch.Tensor, items: torch.Tensor, known: sparse.csr_array) -> np.ndarray:
    lists = []
    for first in range(0, len(users), 512):
        scores = users[first : first + 512] @ items.T
        scores[known[first : first + 512].nonzero()] = -torch.inf
        lists.append(scores.topk(TOP).indices)
    return torch.cat(lists).numpy()


def main() -> None:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    graph, test = train_and_test("gowalla")
    run = train(graph, recipe="softmax", steps=15, negatives=256, test=test, device="cpu")
    vectors, users = run.model.embeddings(), np.arange(graph.n_users)
    ours = partial(top_n, vectors, users, graph.matrix, TOP, graph.item_tie_order, run.model.device)
    exact = partial(brute_force, *vectors, graph.matrix)
    with threadpool_limits(1, "blas"):  # or implicit warns, for the sake of its training
        peer = AlternatingLeastSquares(num_threads=torch.get_num_threads())
    peer.user_factors, peer.item_factors = (half.numpy() for half in vectors)
    theirs = partial(peer.recommend, users, sparse.csr_matrix(graph.matrix), N=TOP)

    def theirs_on_one_blas_thread() -> None:
        with threadpool_limits(1, "blas"):
            theirs()

    works = {
        "Ours": ours,
        "implicit": theirs,
        "implicit, with BLAS on one thread": theirs_on_one_blas_thread,
        "Brute force in torch": exact,
    }
    times = in_turn({name: partial(seconds, work) for name, work in works.items()})
    print_table(
        ["Top 20 for all Gowalla users", "Seconds", "Against ours"],
        ([name, f"{time:.2f}", f"{time / times['Ours']:.1f}×"] for name, time in times.items()),
    )
    found, expected = ours().items, exact()
    same_items = (np.sort(found) == np.sort(expected)).all(1).sum()
    same_order = (found == expected).all(1).sum()
    print(f"\nOf {len(users):,} lists, {same_items:,} hold the items of float32 brute force,")
    print(f"and {same_order:,} hold them in its order.")


if __name__ == "__main__":
    main()
