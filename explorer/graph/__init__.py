"""Ids, the interaction graph and its splits."""
