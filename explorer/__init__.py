"""LightGCN Explorer: see how graph recommenders work, and train them fast."""

import os

import lazy_loader

# Torch's threads spin while they wait for each other. With any other work on the same cores, a
# long spin keeps the awaited thread off its core. This must be set before torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")

# The names in __init__.pyi are imported on first use,
# so that the command line's --help does not wait for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
