"""All the guessing: a file's form, its header, its columns and how its values are spelled."""
