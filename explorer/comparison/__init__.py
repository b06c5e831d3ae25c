"""Whether depth helps, and which model is best: sweeps, intervals, the verdict and its report."""
