"""The Inspect workspace, which shows how a model arrives at its answer."""
