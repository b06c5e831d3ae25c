"""LightGCN Explorer: see how graph recommenders work, and train them fast."""
