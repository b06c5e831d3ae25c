"""One training step, like for like: K=3, d=64, exact gradients, sampling and Adam included."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

from benchmarks.data import train_and_test
from benchmarks.peers import plain_torch_step, pyg_step
from benchmarks.timing import in_turn, print_table, typical
from explorer.graph.graph import Graph
from explorer.kernels.devices import choose_device
from explorer.kernels.memory import reusing_memory
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.training.recipes import settings_for
from explorer.training.steps import Stepper


def our_step(graph: Graph, device: torch.device, **chosen: Any) -> Callable[[], object]:
    return partial(Stepper(LightGCN(graph, settings_for(graph, **chosen), device)), 0)


def as_we_train(step: Callable[[], object], repeats: int) -> float:
    with reusing_memory():
        return typical(step, repeats)


def rows(name: str, device: torch.device) -> Iterator[list[str]]:
    graph, _ = train_and_test(name)
    pyg, plain = pyg_step(graph, device), plain_torch_step(graph, device)
    times = in_turn(
        {
            "Ours": partial(as_we_train, our_step(graph, device, recipe="paper"), 21),
            "PyG on a CSR tensor (the peer step)": partial(typical, pyg, 3),
            "PyG, given our allocator setting": partial(as_we_train, pyg, 3),
            "Tuned plain torch": partial(typical, plain, 5),
            "Plain torch, given our allocator setting": partial(as_we_train, plain, 5),
        }
    )
    for who, time in times.items():
        yield [name, who, f"{time * 1e3:.3g}", f"{time / times['Ours']:.1f}×"]


def main() -> None:
    device = choose_device()
    print_table(
        ["Data", "The paper's step, 2,048 triples", "ms", "Against ours"],
        (row for name in ("gowalla", "yelp2018") for row in rows(name, device)),
    )


if __name__ == "__main__":
    main()
