"""Flat maps of embeddings, and the frames that replay a training."""
