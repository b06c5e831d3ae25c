"""Building a graph by hand: edits, typed input, and what an edit changes."""
