"""Lossless recording of depth and colour frames to Matroska files."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
