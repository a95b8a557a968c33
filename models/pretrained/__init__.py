"""The definitions and training data of the bundled models."""
