"""From bytes in any form to a table of rows, and from that table to a graph."""
