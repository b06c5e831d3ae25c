"""The five pages. They hold layout, and no arithmetic."""
