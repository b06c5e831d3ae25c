"""What a visitor owns, and the jobs that add to it."""
