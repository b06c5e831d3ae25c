"""Our Recall@20 and NDCG@20 beside the published ones.

    python -m benchmarks.published [MODEL ...]

Every `[[published]]` entry of a model's file that names a recipe is fitted once on the data set's
training edges, and scored once on its test edges.
"""

import argparse
import time
from typing import Any

import torch

from benchmarks.data import train_and_test
from benchmarks.timing import print_table
from explorer.recommenders.registry import MODELS, card
from explorer.runs.make import train

HEADER = ("Model", "Data", "Recipe", "Ours", "Published", "Share", "Wall s", "CPU s", "Source")


def row(model: str, entry: dict[str, Any], device: str) -> list[str]:
    graph, test = train_and_test(entry["data"])
    wall, cpu = time.perf_counter(), time.process_time()
    scores = train(graph, model, recipe=entry["recipe"], test=test, device=device).record.test
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    assert scores is not None
    return [
        card(model).title,
        entry["data"],
        f"`{entry['recipe']}`",
        f"{scores['recall@20']:.4f} / {scores['ndcg@20']:.4f}",
        f"{entry['recall']:.4f} / {entry['ndcg']:.4f}",
        f"{scores['recall@20'] / entry['recall']:.1%}",
        f"{wall:.0f}",
        f"{cpu:.0f}",
        entry["source"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    print(f"Threads: {torch.get_num_threads()}. Times cover fitting and scoring.")
    entries = [(name, entry) for name in options.models or MODELS for entry in card(name).published]
    print_table(HEADER, (row(*each, options.device) for each in entries if "recipe" in each[1]))


if __name__ == "__main__":
    main()
