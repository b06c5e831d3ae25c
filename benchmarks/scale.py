"""How a step's cost grows: with K and d, and from Gowalla to a skewed graph ten times its size."""

import resource
import sys
from collections.abc import Iterator

import torch

from benchmarks.data import train_and_test
from benchmarks.steps import as_we_train, our_step
from benchmarks.timing import print_table
from explorer.graph.generator import generate
from explorer.graph.graph import Graph

CPU = torch.device("cpu")


def tenfold(graph: Graph) -> Graph:
    users, items = 10 * graph.n_users, 10 * graph.n_items
    return generate(users, items, 10 * graph.n_edges / (users * items), tastes=8).graph


def by_size(small: Graph, large: Graph) -> Iterator[list[str]]:
    for recipe in ("paper", "fast", "softmax"):
        times = [as_we_train(our_step(graph, CPU, recipe=recipe), 3) for graph in (small, large)]
        growth = times[1] / large.n_edges / (times[0] / small.n_edges)
        yield [f"`{recipe}`", *(f"{time * 1e3:,.0f}" for time in times), f"{growth:.2f}×"]


def by_shape(graph: Graph) -> Iterator[list[str]]:
    for dimensions in (16, 64, 256):
        steps = (our_step(graph, CPU, layers=k, dimensions=dimensions) for k in (0, 1, 3, 8))
        yield [str(dimensions), *(f"{as_we_train(step, 3) * 1e3:.0f}" for step in steps)]


def main() -> None:
    gowalla, _ = train_and_test("gowalla")
    large = tenfold(gowalla)
    header = ["Recipe", "Gowalla, ms", f"{large.n_edges:,} edges, ms", "Cost per edge"]
    print_table(header, by_size(gowalla, large))
    unit = 1 if sys.platform == "darwin" else 1024
    print(
        f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.1f} GB"
    )
    print_table(["`fast` on Gowalla, ms: d", "K=0", "K=1", "K=3", "K=8"], by_shape(gowalla))


if __name__ == "__main__":
    main()
