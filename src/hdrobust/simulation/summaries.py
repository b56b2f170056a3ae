"""Monte Carlo estimates with their standard errors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Estimate(NamedTuple):
    value: float
    se: float


def mean(values: ArrayLike) -> Estimate:
    x = np.asarray(values, dtype=float)
    if len(x) < 2:
        return Estimate(float(x[0]) if len(x) else np.nan, np.nan)
    return Estimate(float(x.mean()), float(x.std(ddof=1) / np.sqrt(len(x))))


def ratio_of_means(top: ArrayLike, bottom: ArrayLike) -> Estimate:
    """For values paired by replicate, by the delta method."""
    a, b = np.asarray(top, dtype=float), np.asarray(bottom, dtype=float)
    scale = mean(b).value or np.nan
    ratio = mean(a).value / scale
    return Estimate(ratio, mean(a - ratio * b).se / abs(scale))


def variance(values: ArrayLike) -> Estimate:
    x = np.asarray(values, dtype=float)
    if len(x) < 2:
        return Estimate(np.nan, np.nan)
    return mean((x - x.mean()) ** 2 * len(x) / (len(x) - 1))
