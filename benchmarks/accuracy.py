"""Time to accuracy: each named recipe, fitted on all training edges and scored on the test edges.

python -m benchmarks.accuracy [RECIPE ...] [--seeds N]
"""

import argparse
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from benchmarks.data import train_and_test
from benchmarks.peers import pyg_step
from benchmarks.timing import print_table, typical
from explorer.kernels.devices import choose_device
from explorer.runs.make import train
from explorer.training.recipes import settings_for

RECIPES = ["bpr-gowalla", "bpr-yelp2018", "softmax-gowalla", "best-gowalla", "best-yelp2018"]


def row(recipe: str, seeds: int, device: torch.device) -> list[str]:
    graph, test = train_and_test(recipe.rpartition("-")[2])
    peer = pyg_step(graph, device)
    train(graph, recipe=recipe, test=test, steps=1, device=device)  # to warm up
    records, ratios = [], []
    for seed in range(seeds):
        peer_seconds = typical(peer, 5)
        # A copy, so that the time includes building all that a graph keeps for later fits.
        records.append(
            train(replace(graph), recipe=recipe, test=test, seed=seed, device=device).record
        )
        ratios.append(records[-1].seconds["train"] / peer_seconds)
    return [
        f"`{recipe}`",
        *(_spread([record.test[key] for record in records]) for key in ("recall@20", "ndcg@20")),
        f"{statistics.median(record.seconds['train'] for record in records):.3g}",
        f"{statistics.median(ratios):.0f}",
    ]


def large_steps_in_pyg(device: torch.device) -> Iterator[list[str]]:
    """PyG given as many users, negatives and steps as our recipe, though one positive each."""
    for name in ("gowalla", "yelp2018"):
        graph, _ = train_and_test(name)
        settings = settings_for(graph, recipe=f"bpr-{name}")
        step = typical(pyg_step(graph, device, graph.n_users, settings.negatives), 3)
        yield [f"`bpr-{name}`", f"{step:.2f}", f"{step * settings.steps:.0f}"]


def _spread(values: Sequence[float]) -> str:
    return f"{statistics.mean(values):.4f} ± {(max(values) - min(values)) / 2:.4f}"


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=RECIPES)
    parser.add_argument("--seeds", type=int, default=3)
    asked, device = parser.parse_args(words), choose_device()
    print_table(
        ["Recipe", "Recall@20", "NDCG@20", "Seconds", "Peer steps"],
        (row(recipe, asked.seeds, device) for recipe in asked.recipes),
    )
    if asked.recipes == RECIPES:
        header = ["PyG given", "Seconds a step", "Seconds in all, extrapolated"]
        print_table(header, large_steps_in_pyg(device))


if __name__ == "__main__":
    main()
