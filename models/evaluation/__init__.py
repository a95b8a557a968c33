"""Protocols, metrics and reports for measuring a model."""
