"""Loading a graph from files or the catalogue, and describing it."""
