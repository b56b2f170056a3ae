"""Robust regression when p/n is not small: the limiting risk, exact fits and valid intervals."""

import lazy_loader

__version__ = "0.2.1"

# __init__.pyi lists the public names. Each is imported on first use, so that a fit does not wait
# for the theory's imports.
__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
# `import *` and help() load every listed name, and this one needs scikit-learn.
__all__ = [name for name in _names if name != "RobustRegressor"]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
