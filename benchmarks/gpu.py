"""`make bench-gpu`: the tests marked `gpu`, the GPU's goals, and the benchmarks of training."""

import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import torch

from benchmarks import accuracy, models, steps
from benchmarks.data import train_and_test
from benchmarks.peers import pyg_step
from benchmarks.timing import in_turn, print_table, seconds, typical
from explorer.comparison.sweep import compare
from explorer.datasets.generator import generate
from explorer.kernels.devices import choose_device, device_name
from explorer.kernels.sparse import triton_runs
from explorer.runs.make import train

HUB_USERS, HUB_ITEMS, HUB_EDGES = 1_000_000, 200_000, 19_000_000


def milliseconds(step: Callable[[], object], in_a_row: int) -> float:
    """Steps are queued one behind another, as in a training."""
    return 1e3 * typical(lambda: [step() for _ in range(in_a_row)], 3) / in_a_row


def goals(device: torch.device) -> Iterator[list[str]]:
    graph, test = train_and_test("gowalla")
    rivals = {"ours": steps.our_step(graph, device, recipe="paper"), "PyG": pyg_step(graph, device)}
    ours, peer = in_turn({who: partial(milliseconds, f, 50) for who, f in rivals.items()}).values()
    yield ["The paper's step", f"{ours:.2f} ms, {peer / ours:.1f}× PyG", "0.65 ms, over 10× PyG"]

    for recipe, goal in (("softmax-gowalla", ".1855 in 0.2 s"), ("bpr-gowalla", ".1835 in 0.8 s")):
        fitted = partial(train, recipe=recipe, test=test, device=device)
        fitted(graph, steps=3)  # compiles the kernels
        records = [fitted(replace(graph), seed=seed).record for seed in range(3)]
        recall = statistics.mean(record.test["recall@20"] for record in records)
        time = statistics.median(record.seconds["train"] for record in records)
        yield [f"`{recipe}`", f"{recall:.4f} in {time:.2f} s", goal]

    yield ["`compare` with defaults", f"{seconds(lambda: compare(graph)):.0f} s", "20 s"]

    density = HUB_EDGES / (HUB_USERS * HUB_ITEMS)
    hubs = generate(HUB_USERS, HUB_ITEMS, density, tastes=8, skew=0.9).graph
    yield [
        f"A default step on {hubs.n_edges:,} edges, {hubs.item_degrees.max():,} at one item",
        f"{milliseconds(steps.our_step(hubs, device), 5):.0f} ms",
        "75 ms",
    ]


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no CUDA device here.")
    device = choose_device()
    product = "Triton" if triton_runs(device) else "cuSPARSE"
    print(f"{device_name(device)}, torch {torch.__version__}, {product}", flush=True)
    folders = ["tests/kernels", "tests/recommenders", "tests/training"]
    tests = subprocess.run([sys.executable, "-m", "pytest", "-m", "gpu", *folders])
    print_table(["On Gowalla", "Measured", "Goal on an H100"], goals(device))
    steps.main()
    accuracy.main([])
    models.main()
    sys.exit(tests.returncode)


if __name__ == "__main__":
    main()
