"""A directory of recordings and their annotations, and the operations on it. It does not use Qt."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
