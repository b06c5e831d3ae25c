"""Figures for the Lab."""
