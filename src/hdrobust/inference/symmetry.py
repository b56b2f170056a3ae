"""Whether every symmetric loss estimates the same slopes as least squares."""

import numpy as np
from scipy.special import ndtr

from hdrobust.arrays import Array
from hdrobust.inference.ranks import median
from hdrobust.inference.ties import tied_share

__all__ = ["symmetry_pvalue", "tied_share"]

_OUTER = 0.95


def symmetry_pvalue(errors: Array) -> float:
    """Test that a centre near the median is also one near the mean.

    Both are M-estimates with a bounded score, so the test keeps its level and its power under
    heavy tails. Each is one step from the median.
    """
    errors = errors - median(errors)
    sizes = np.sort(np.abs(errors))
    inner, outer = sizes[len(sizes) // 2], 2 * sizes[int(_OUTER * len(sizes))]
    if not inner > 0:
        return 0.0
    gaps = _influence(errors, outer) - _influence(errors, inner)
    return float(2 * ndtr(-abs(gaps.mean()) * np.sqrt(len(gaps)) / (gaps.std() or np.inf)))


def _influence(errors: Array, width: float) -> Array:
    psi = np.tanh(errors / width)
    return width * psi / (1 - psi @ psi / len(psi))
