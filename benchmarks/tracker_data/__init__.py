"""Composited and rendered scenes that train the tracker's classifiers, and the data split."""
