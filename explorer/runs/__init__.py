"""Trained runs: making, saving, opening, serving and exporting them."""
