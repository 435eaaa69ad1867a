"""Layer 2: data files and model files."""
