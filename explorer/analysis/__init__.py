"""Hops, explanations, smoothing, maps, comparisons and the feedback loop."""
