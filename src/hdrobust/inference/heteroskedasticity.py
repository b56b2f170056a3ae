"""A check of the assumption that the size of the errors does not depend on the columns."""

import numpy as np
from scipy.special import ndtri

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry

FALSE_ALARMS = 0.01  # over all the columns together
_MAX_ROWS = 5000  # more would only find dependence that is too weak to matter
_MANY_COLUMNS = 10
_RECENTRINGS = 3


def telling_columns(X: Array, geometry: Geometry, scores: Array) -> np.ndarray:
    """The columns that predict the size of the scores, the strongest first.

    A column may do so by its value, or by its distance from its mean. Sizes are measured from the
    median and clipped alike on both sides, so that neither heavy tails nor skewness raise an alarm.
    """
    scores = np.nan_to_num(scores)
    if X.shape[1] < len(scores) / 8:  # an inefficient loss leaves trends, which would pass for size
        for _ in range(_RECENTRINGS):
            clipped = _clipped(scores)
            scores = scores - clipped + geometry.unexplained(clipped)
    seen = np.flatnonzero(geometry.informative)
    if len(seen) > _MAX_ROWS:
        seen = np.random.default_rng(0).choice(seen, _MAX_ROWS, replace=False)
    X = X[np.arange(len(X))[geometry.rows][seen]]
    X -= X.mean(axis=0)
    known = np.ones((len(seen), 1))
    if X.shape[1] >= _MANY_COLUMNS:
        # Scores vary a little with leverage, which no one of many columns should be blamed for.
        known = np.vander(geometry.leverage[seen], 3)

    def unexplained(values: Array) -> Array:
        left = values - known @ np.linalg.lstsq(known, values)[0]
        norms = np.linalg.norm(left, axis=0)
        return left / np.where(norms > 1e-6 * np.linalg.norm(values, axis=0), norms, np.inf)

    size = unexplained(np.abs(_clipped(scores[seen])))
    correlation = np.maximum(np.abs(size @ unexplained(X)), np.abs(size @ unexplained(np.abs(X))))
    limit = -ndtri(FALSE_ALARMS / (4 * max(X.shape[1], 1))) / np.sqrt(len(seen))
    return np.argsort(-correlation)[: np.count_nonzero(correlation > limit)]


def _clipped(values: Array) -> Array:
    low, centre, high = np.quantile(values, [0.1, 0.5, 0.9])
    return np.clip(values, low, high) - centre
