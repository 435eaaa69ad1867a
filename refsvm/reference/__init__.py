"""Layer 1: the oracle. Kernels and SMO in plain Python, written to be read."""
