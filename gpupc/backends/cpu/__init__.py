"""The "numba" backend: the fused searches, vectorised, on all cores."""
