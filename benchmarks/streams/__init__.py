"""Event detection in untrimmed streams, from depth frames through the tracker to the engine."""
