"""The documented address of `load`."""

from explorer.datasets.load import load

__all__ = ["load"]
