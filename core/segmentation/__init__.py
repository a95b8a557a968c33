"""Per-frame image analysis for person tracking: background, components and classifiers."""
