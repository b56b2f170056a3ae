"""The robust standard deviation of the errors themselves, at any p/n.

Residuals are too small, since the fit follows them, and leave-one-out residuals are too large:
each is an error plus the fit's own Gaussian error. That part is known, and is taken out.
"""

from functools import cache

import numpy as np
from scipy.special import erf, ndtri, softmax

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry, measure
from hdrobust.inference.noise import Noise, estimate
from hdrobust.inference.ranks import median
from hdrobust.inference.regression import Regression
from hdrobust.inference.ties import SLACK, Ties
from hdrobust.losses import L1, L2, Huber

NORMAL_MAD = float(ndtri(0.75))
# Grids for Student's laws as mixtures of normal laws, in units of the residuals' median size.
_SDS = np.geomspace(0.02, 100, 48)
_SCALES = np.geomspace(0.05, 2.5, 36)
_TAIL_DFS = np.array([1, 1.5, 2, 3, 5, 10, 20, 40, 80])
_STRAY = 0.003  # a density for gross outliers, which would pass off any law as Cauchy's
_SAMPLE = 500
_PILOT_FITS, _SETTLED = 6, 0.9


def robust_sd(values: Array) -> float:
    """The median distance from the median, scaled to be the sd of a normal law."""
    return median(np.abs(values - median(values))) / NORMAL_MAD


def error_sd(regression: Regression) -> float:
    """MAD / 0.6745 of the errors, or of those that are not zero if most are. 0 for an exact fit."""
    solution = regression.solve(L2())
    geometry = measure(regression)
    noise = estimate(regression, geometry, L2(), solution)
    seen = geometry.informative
    if not noise.scale > 0:
        return 0.0
    sd = robust_sd(noise.loo_resid[seen])
    # Gross outliers inflate that first spread. Each refit leaves only a fraction of their effect.
    for _ in range(_PILOT_FITS):
        if not sd > SLACK * regression.rounding(solution):
            break
        solution = regression.solve(Huber(sd), start=solution)
        noise, before = estimate(regression, geometry, Huber(sd), solution), sd
        sd = robust_sd(noise.loo_resid[seen])
        # If nearly half of the errors are zero, the median size settles at the edge of that atom.
        is_clear = np.quantile(np.abs(noise.loo_resid[seen]), 0.6) < 2 * sd
        if sd > _SETTLED * before and is_clear:
            return _without_blur(noise, geometry)

    # The outliers are vast, or the spread is vanishing. L1 is the limit of those refits.
    solution = regression.solve(L1())
    resid, rounding = solution.resid[geometry.rows], SLACK * regression.rounding(solution)
    ties, sizes = Ties.find(resid, rounding, geometry.rank), np.abs(resid)
    if ties and ties.is_exact_relation(regression.y[geometry.rows]):
        return 0.0
    sd = median(sizes[sizes > rounding]) / NORMAL_MAD
    if np.count_nonzero(sizes <= rounding) - geometry.rank > (geometry.size - geometry.rank) / 4:
        return sd
    solution = regression.solve(Huber(sd), start=solution)
    return _without_blur(estimate(regression, geometry, Huber(sd), solution), geometry) or sd


def _without_blur(noise: Noise, geometry: Geometry) -> float:
    blur = np.nan_to_num(noise.scale) ** 2 * geometry.odds / geometry.weights
    return deconvolved_sd(noise.loo_resid[geometry.informative], blur[geometry.informative])


def deconvolved_sd(values: Array, blur: Array) -> float:
    """The robust sd of errors that are seen with added normal noise, of variances `blur`.

    The best Student law for each weight of tail only says how much the noise has moved the median
    size. With no noise, the answer is that of `robust_sd`, whatever the law.
    """
    sizes = np.abs(values - median(values))
    unit = median(sizes)
    if not unit > 0:
        return 0.0
    stride = 1 + len(sizes) // _SAMPLE
    sample = np.argsort(sizes)[stride // 2 :: stride]
    sds = np.sqrt(_SDS**2 + blur[sample, None] / unit**2)
    sizes = sizes[sample, None] / unit
    densities = (np.exp(-0.5 * np.minimum(sizes / sds, 30) ** 2) / sds) @ _student_mixtures()
    likelihood = np.log(densities + _STRAY / (1 + sizes)).sum(axis=0).reshape(len(_SCALES), -1)
    best = likelihood.argmax(axis=0) * len(_TAIL_DFS) + np.arange(len(_TAIL_DFS))
    mixture = _student_mixtures()[:, best] @ softmax(likelihood.max(axis=0))
    share_below_unit = erf(np.sqrt(0.5) / sds).mean(axis=0) @ mixture
    points = np.geomspace(0.01, 1, 200)
    shares = erf(np.sqrt(0.5) * points[:, None] / _SDS) @ mixture
    return unit * float(np.interp(share_below_unit, shares, points)) / NORMAL_MAD


@cache
def _student_mixtures() -> Array:
    """A column for each scale and tail: the chance of each of the normal laws."""
    precision = (_SCALES / _SDS[:, None])[:, :, None] ** 2
    logs = _TAIL_DFS / 2 * (np.log(precision) - precision)
    return softmax(np.maximum(logs, -100), axis=0).reshape(len(_SDS), -1)
