"""The default recipe against the best of a random search. Only validation edges are scored.

python -m benchmarks.search [DATA ...]
"""

import math
import os
import sys
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from explorer.datasets.load import load
from explorer.graph.split import Split, split_graph
from explorer.recommenders.settings import Settings
from explorer.training.loop import fit
from explorer.training.metrics import evaluate
from explorer.training.recipes import changed, settings_for

TRIALS = 60
FILES = {
    "books": "interactions.csv",
    "movietweetings": "ratings.dat",
    "ml-latest-small": "ratings.csv",
    "online-retail": "online_retail.csv.gz",
}
# Each is drawn log-uniformly between these multiples of its default.
FACTORS = {
    "penalty": (1 / 5, 5),
    "learning_rate": (1 / 4, 3),
    "steps": (1 / 3, 2),
    "positives": (1 / 3, 2),
    "negatives": (1 / 3, 2),
}
CHOICES = {"user_exponent": (0.0, 0.25, 0.5), "beta1": (0.3, 0.6, 0.9), "beta2": (0.8, 0.9, 0.99)}


def recall(split: Split, settings: Settings) -> float:
    model = fit(split.train, settings, validation=split.validation).model
    return evaluate(model, split.validation).recall


def drawn(default: Settings, random: np.random.Generator) -> Settings:
    changes = {name: float(random.choice(values)) for name, values in CHOICES.items()}
    for name, (least, most) in FACTORS.items():
        value = getattr(default, name)
        scaled = value * math.exp(random.uniform(math.log(least), math.log(most)))
        changes[name] = max(1, round(scaled)) if isinstance(value, int) else float(f"{scaled:.2g}")
    return changed(default, **changes)


def row(name: str) -> list[str]:
    split = split_graph(load(Path(os.environ["EXPLORER_TEST_DATA"], name, FILES[name])).graph)
    default, random = settings_for(split.train), np.random.default_rng(0)
    trials = [drawn(default, random) for _ in range(TRIALS)]
    best, winner = max(((recall(split, each), each) for each in trials), key=lambda pair: pair[0])
    ours = recall(split, default)
    values = ", ".join(f"{key} {getattr(winner, key)}" for key in FACTORS | CHOICES)
    return [name, f"{ours:.4f}", f"{best:.4f}", f"{ours / best:.1%}", values]


def main() -> None:
    header = ["Data", "Default", f"Best of {TRIALS}", "Share", "The best trial"]
    print_table(header, map(row, sys.argv[1:] or FILES))


if __name__ == "__main__":
    main()
