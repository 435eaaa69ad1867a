"""Layer 0: plain data that every other layer shares."""
