"""The documented address of `planted`."""

from explorer.datasets.examples import planted

__all__ = ["planted"]
