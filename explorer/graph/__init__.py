"""Ids, the interaction graph, splits, readers and generators."""
