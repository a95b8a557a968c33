"""Sources of frames, and the recorder."""
