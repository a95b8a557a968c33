"""The Python API. This package exports the same names as `depthact`, also lazily."""

import depthact

__getattr__, __dir__, __all__ = depthact.__getattr__, depthact.__dir__, depthact.__all__
