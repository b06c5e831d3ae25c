"""Where a recommendation comes from: paths, layers, splits of a score, and smoothing."""
