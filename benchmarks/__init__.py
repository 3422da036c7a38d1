"""Timings beside peers and beside np.corrcoef. See docs/performance.md."""
