"""Results for other programs: OSC messages, CSV tables, PNG maps and MP4 replays."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
