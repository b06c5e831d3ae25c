"""The lesson: its steps, each of which is a view of the real pages, and its terms."""
