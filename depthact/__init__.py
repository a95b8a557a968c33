"""Human action recognition from depth cameras and recordings. See docs/python.md.

Each name in `__init__.pyi` is imported on first use, and none of them imports Qt.
"""

import pkgutil

import lazy_loader

# In the root of a checkout, this directory shadows an installed depthact and its subpackages.
__path__ = pkgutil.extend_path(__path__, __name__)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
