"""Layer 2: encoding, imputation, scaling and PCA, as steps that are fitted and applied."""
