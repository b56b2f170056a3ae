"""Robust regression when p/n is not small: the limiting risk, exact fits and valid intervals."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that a fit does not wait for the theory's imports.
_HOMES = {
    "ConvergenceError": "errors",
    "CustomLoss": "losses",
    "DependentColumnsError": "errors",
    "Fit": "inference",
    "GaussianMixture": "laws",
    "Huber": "losses",
    "JointLaw": "laws",
    "L1": "losses",
    "L2": "losses",
    "Lasso": "penalties",
    "Limit": "theory",
    "Loss": "losses",
    "Power": "losses",
    "Quantile": "losses",
    "Ridge": "penalties",
    "best_huber": "theory",
    "crossover": "theory",
    "fit": "inference",
    "optimal_loss": "theory",
    "risk": "theory",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hdrobust' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"hdrobust.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
