"""The documented address of `generate`."""

from explorer.datasets.generator import generate

__all__ = ["generate"]
