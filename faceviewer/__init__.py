"""Inspect, register and recognise 3-D face scans.

The public names are listed in ``__init__.pyi`` and described in docs/api.md. Each is imported on
first use, so that importing the package loads neither numpy nor numba.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
