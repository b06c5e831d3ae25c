"""From bytes in any form to a table of rows, from that table to a graph, and back to files."""
