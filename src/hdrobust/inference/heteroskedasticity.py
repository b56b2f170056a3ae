"""A test of whether the size of the errors depends on a column."""

import numpy as np
from scipy.special import ndtri

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.ranks import median, ranked

FALSE_ALARMS = 0.01  # over all the columns together
_MANY_COLUMNS = 10
_RECENTRINGS = 3


def dependent_columns(X: Array, leverage: Array, scores: Array, tried: int) -> np.ndarray:
    """The columns that predict the size of the scores, the strongest first, of `tried` in all.

    A column may do so by its value, or by its distance from its mean.
    """
    # Scores vary a little with leverage, which no one of many columns should be blamed for.
    known = np.vander(leverage, 3 if tried >= _MANY_COLUMNS else 1)
    directions, lengths, _ = np.linalg.svd(known, full_matrices=False)
    known = directions[:, lengths > 1e-8 * lengths[0]]

    def correlations(values: Array, size: Array) -> Array:
        squares = np.einsum("ij,ij->j", values, values)
        left = squares - np.square(known.T @ values).sum(axis=0)
        return np.abs(size @ values) / np.sqrt(np.where(left > 1e-10 * squares, left, np.inf))

    size = clipped_sizes(scores)
    whole = np.linalg.norm(size)
    size -= known @ (size @ known)
    if not np.linalg.norm(size) > 1e-6 * whole:
        return np.array([], dtype=int)
    size /= np.linalg.norm(size)
    X = X - X.mean(axis=0)
    correlation = np.maximum(correlations(X, size), correlations(np.abs(X), size))
    limit = -ndtri(FALSE_ALARMS / (4 * tried)) / np.sqrt(len(scores))
    return np.argsort(-correlation)[: np.count_nonzero(correlation > limit)]


def recentred(geometry: Geometry, scores: Array) -> Array:
    """Less the trends that an inefficient loss leaves, which would pass for a change of size."""
    for _ in range(_RECENTRINGS if geometry.is_tall else 0):
        clipped = _clipped(scores)
        scores = scores - clipped + geometry.unexplained(clipped)
    return scores


def clipped_sizes(values: Array) -> Array:
    """Distances from the median, on which neither heavy tails nor skewness have much effect."""
    return np.abs(_clipped(values))


def _clipped(values: Array) -> Array:
    tenth = len(values) // 10
    low, high = ranked(values, tenth), ranked(values, len(values) - 1 - tenth)
    return np.clip(values, low, high) - median(values)
