"""Figures for explanations."""
