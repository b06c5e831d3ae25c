"""The user-item graph, its splits, and the example and generated graphs."""
