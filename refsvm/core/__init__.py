"""Layer 3: formulations, training and the model, written once for both solvers."""
