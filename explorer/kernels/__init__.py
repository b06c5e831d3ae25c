"""The tuned tensor code: propagation, pair scores, sampling and top-N."""
