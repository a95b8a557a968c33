"""Importing into a library and exporting from it."""
