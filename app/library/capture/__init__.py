"""Recording new examples into a library: prompted takes, and the live view's recent frames."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
