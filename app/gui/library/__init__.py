"""The Record, Label, Library and Train workspaces."""
