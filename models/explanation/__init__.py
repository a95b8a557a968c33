"""Explanations of a prediction: intermediate images, scores, evidence and similar examples."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
