"""Flat maps of embeddings: their layout, regions and colours, and the frames of a training."""
