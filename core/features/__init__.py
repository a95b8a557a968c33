"""From a tracked person to motion maps and their descriptors."""
