"""The codebook and the classifiers."""
