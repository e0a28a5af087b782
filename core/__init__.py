"""HMAX networks, their classifiers and their explanations, without Qt.

`__all__` is the public API. It is listed in `__init__.pyi` and loaded on first use, so that
starting the app does not pay for SciPy, scikit-learn or Matplotlib.
"""

import lazy_loader

from core.base import hooks as _hooks
from core.families import load as _load_family

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _mime_bundle(value: object) -> dict[str, str]:
    from core.reports.jupyter import mime_bundle

    return mime_bundle(value)


_hooks.mime_bundle, _hooks.load_family = _mime_bundle, _load_family
