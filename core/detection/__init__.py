"""From motion features to action events."""
