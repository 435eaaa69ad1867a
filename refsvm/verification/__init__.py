"""Layer 4: the comparison of the two solvers, and the certificate of optimality."""
