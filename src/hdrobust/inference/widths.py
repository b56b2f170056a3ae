"""Which rows have wide but honest errors, so that they are not taken for outliers.

A wide row errs on both sides, and a run of outliers on one. So the width is fitted to the rows
above the fit and to those below it, and counts only as far as the two agree.
"""

import numpy as np
from scipy.special import ndtri

from hdrobust.arrays import Array
from hdrobust.inference.ranks import median
from hdrobust.solvers import row_blocks

_FALSE_ALARMS = 0.1  # over all the features
_BENT = 3.0  # in standard errors
_FEWEST_ROWS, _ROWS_PER_FEATURE = 5, 20
_CLIP = 3.0  # in units of the bulk's scale
_FLOOR = 0.25  # likewise, so that a logarithm is not ruled by residuals near zero
_LOG_CLIP, _STEPS = 1.0, 4


def relative_widths(columns: list[Array], errors: Array, trusted: np.ndarray) -> Array:
    """The width of each row's error over a typical row's.

    `errors` are centred and scaled by the bulk. The width may follow any of the matrices' columns,
    or in the first matrix its distance from its mean. (Bad leverage points would pass for wide by
    the distance of their fitted values.) Only the `trusted` rows are evidence.
    """
    sides = [trusted & (errors > 0), trusted & (errors < 0)]
    if min(map(np.count_nonzero, sides)) < _FEWEST_ROWS:
        return np.ones(len(errors))
    features = _telling_features(columns, np.minimum(np.abs(errors), _CLIP), sides)
    if not features.size:
        return np.ones(len(errors))
    logs = np.log(np.maximum(np.abs(errors), _FLOOR))
    above, below = (features @ _slopes(features[side], logs[side]) for side in sides)
    rise = _agreed(above + below, 3 * _agreed(above, below)) / 2  # their mean, if they are alike
    return np.exp(np.clip(rise, -50, 50))


def misfit(fitted: Array, errors: Array, bulk: np.ndarray) -> Array:
    """How far the mean may bend away from the fit at each row, if the bulk shows that it bends."""
    index = fitted - fitted[bulk].mean()
    index /= index[bulk].std() or 1.0
    bend = index**2  # less its line through the bulk
    bend -= bend[bulk].mean() + (bend * index)[bulk].mean() * index
    terms = bend[bulk] * errors[bulk]
    if not abs(terms.sum()) > _BENT * np.linalg.norm(terms) or bend[bulk].std() < 1e-6:
        return 0 * errors
    return np.abs(bend * terms.sum() / (bend[bulk] @ bend[bulk]))


def _telling_features(columns: list[Array], sizes: Array, sides: list[np.ndarray]) -> Array:
    """Those that the sizes follow on both sides, compressed so that they extrapolate as powers."""
    trusted = sides[0] | sides[1]
    share = trusted / np.count_nonzero(trusted)
    contrasts = np.array([side * (sizes - sizes[side].mean()) for side in sides])
    contrasts /= np.maximum(np.linalg.norm(contrasts, axis=1, keepdims=True), 1e-9)
    centre = np.concatenate([share @ each for each in columns])
    p = len(centre)
    means, variances, deviates = np.zeros(p), np.zeros(p), np.zeros((2, 2 * p))
    for rows in row_blocks(len(sizes), p):
        raw = np.hstack([each[rows] for each in columns]) - centre
        deviates[:, :p] += contrasts[:, rows] @ raw
        distances = np.abs(raw, out=raw)
        deviates[:, p:] += contrasts[:, rows] @ distances
        means += share[rows] @ distances
        variances += share[rows] @ np.square(distances, out=distances)
    spreads = np.concatenate([variances, variances - means**2])
    varies = spreads > np.tile(1e-9 * variances + (1e-12 * centre) ** 2, 2)
    varies[p + columns[0].shape[1] :] = False
    strength = np.abs(_agreed(*deviates)) / np.sqrt(np.where(varies, spreads, np.inf))
    telling = np.count_nonzero(strength > -ndtri(np.sqrt(_FALSE_ALARMS / (4 * p))))
    best = np.argsort(-strength)[: min(telling, 1 + len(sizes) // _ROWS_PER_FEATURE)]
    by_column = [column for each in columns for column in each.T]
    features = np.array([(by_column[j] - centre[j]) / means[j] for j in best % p])
    features = features.reshape(len(best), len(sizes)).T
    features = np.arcsinh(np.where(best < p, features, np.abs(features)))
    return features - share @ features


def _agreed(first: Array, second: Array) -> Array:
    """Whichever is nearer to zero, or zero where the signs differ."""
    return np.clip(first, np.minimum(second, 0), np.maximum(second, 0))


def _slopes(features: Array, logs: Array) -> Array:
    """Huber's regression, by a few steps from a flat start."""
    features = features - features.mean(axis=0)
    inverse = np.linalg.pinv(features.T @ features, 1e-9, hermitian=True) @ features.T
    slopes = np.zeros(features.shape[1])
    for _ in range(_STEPS):
        left = logs - features @ slopes
        slopes += inverse @ np.clip(left - median(left), -_LOG_CLIP, _LOG_CLIP) * 1.3
    return slopes
