"""Widgets of the library workspaces."""
