"""The "cuda" backend: CuPy, and the kernels in kernels/. CuPy is imported on first use."""
