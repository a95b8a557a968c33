"""Labelled examples, and the files that list them."""
