"""Layer 4: folds, scores, cross-validation and parameter search."""
