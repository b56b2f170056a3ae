"""The inner loops are compiled by Numba, once that is worth its few seconds.

Until Numba has a cache of them, the first small fits of a process run the same loops in Python.
"""

import math
import threading
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

# Sums may be reordered, so that they vectorise; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
# About a quarter of the time that the compilation takes, and about the time to load its cache.
_BEFORE_COMPILING, _BEFORE_LOADING = 1.2, 0.4
_spent, _unloaded_until = 0.0, 0.0  # seconds in Python
_unregistered: list[Callable[..., Any]] = []
_LOCK = threading.Lock()


def inlined(function: Callable[P, T]) -> Callable[P, T]:
    """For a function that compiled ones call. It shares their file, or Numba would miss an edit."""
    _unregistered.append(function)
    return function


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        if _spent >= _unloaded_until:
            fast = _load(function)
            if _spent > _BEFORE_COMPILING:
                return fast(*args, **kwargs)
        with np.errstate(all="ignore"):
            return function(*args, **kwargs)

    return run


@cache
def _load(function: Callable[..., Any]) -> Any:
    from numba import njit
    from numba.extending import register_jitable

    with _LOCK:
        while _unregistered:
            register_jitable(**_OPTIONS)(_unregistered.pop())
    try:
        fast = njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder for the cache can be written to.
        return njit(nogil=True, **_OPTIONS)(function)
    if any(Path(fast.stats.cache_path).glob(f"*.{function.__name__}-*.nbi")):
        always_compile()
    return fast


def expect_fit(n: int, p: int) -> None:
    """Count the time that Python would take for this fit: in ADMM, in passes and in pivots.

    Even a tiny fit counts for a twentieth of a second, since many more are likely to follow twenty.
    """
    global _spent
    _spent += 0.05 + 1e-6 * (50 * n + 1.5 * n * p + p * p * (12 + 0.1 * n**0.75))


def expect_few_fits() -> None:
    """For a process with one job: while its fits are small, it does not even load Numba.

    In a longer one, the same call would then give answers that differ in their rounding.
    """
    global _unloaded_until
    _unloaded_until = _BEFORE_LOADING


def always_compile() -> None:
    """For results that must not depend, even in their rounding, on what was fitted before."""
    global _spent
    _spent = math.inf
