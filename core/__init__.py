"""From depth frames to events: tracking, feature extraction and event detection."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
