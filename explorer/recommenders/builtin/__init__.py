"""A module for each model that ships with the program."""
