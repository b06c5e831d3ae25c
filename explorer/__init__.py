"""LightGCN Explorer: see how graph recommenders work, and train them fast."""

import os
from importlib import import_module
from typing import Any

# Torch's threads spin while they wait for each other. With any other work on the same cores, a
# long spin keeps the awaited thread off its core. This must be set before torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")

# Imported on first use, so that the command line's --help does not wait for torch.
_HOMES = {
    "InputError": "explorer.errors",
    "register": "explorer.recommenders.registry",
    "load_plugin": "explorer.recommenders.plugins",
    "Card": "explorer.recommenders.cards",
    "Recommender": "explorer.recommenders.base",
    "GradientRecommender": "explorer.recommenders.base",
    "EmbeddingRecommender": "explorer.recommenders.embedding",
    "LightGCN": "explorer.recommenders.builtin.lightgcn",
    "Embeddings": "explorer.kernels.propagation",
    "load": "explorer.datasets.load",
    "train": "explorer.runs.make",
    "recommend": "explorer.runs.serving",
    "explain": "explorer.explanation.scores",
    "compare": "explorer.comparison.sweep",
    "Sweep": "explorer.comparison.results",
    "verdict_of": "explorer.comparison.verdict",
    "simulate": "explorer.lab.feedback",
    "Plan": "explorer.lab.feedback",
    "neighbours_of_new_items": "explorer.runs.new_items",
    "save_run": "explorer.runs.storage",
    "open_run": "explorer.runs.storage",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "testing":
        return import_module("explorer.testing")
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
