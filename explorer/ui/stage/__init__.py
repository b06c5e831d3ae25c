"""The browser component that draws hops, networks, matrices, depths and arithmetic."""
