"""Tracks up to six people and extracts each one's depth pixels."""
