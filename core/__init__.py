"""HMAX networks, their classifiers and their explanations, without Qt.

`__all__` is the public API. It is listed in `__init__.pyi` and loaded on first use, so that
starting the app does not pay for SciPy, scikit-learn or Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
