"""Predicted quantiles and outliers, from the leave-one-out residuals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from hdrobust.arrays import Array


@dataclass(frozen=True)
class ErrorLaw:
    """A prediction error is centre + spread · standard, where spread² = 1 + the fit's variance."""

    centre: float
    standard: Array  # one for each row, NaN where the row has full leverage

    @classmethod
    def from_residuals(cls, loo_resid: Array, spread: Array) -> "ErrorLaw":
        centre = float(np.nanmedian(loo_resid))
        return cls(centre, (loo_resid - centre) / spread)

    @property
    def sample(self) -> Array:
        return self.standard[~np.isnan(self.standard)]

    def quantiles(self, levels: Array, spread: Array) -> Array:
        """A new error falls below the k-th smallest of n with probability k / (n + 1)."""
        sample, tail = self.sample, np.minimum(levels, 1 - levels).min()
        needed = int(np.ceil(1 / tail - 1 - 1e-9))
        if len(sample) < needed and sample.any():
            raise ValueError(
                f"a tail of {tail:.3g} takes {needed} rows to calibrate, and there are "
                f"{len(sample)}: ask for a less extreme level"
            )
        return self.centre + np.outer(spread, np.quantile(sample, levels, method="weibull"))

    def scores(self, rounding: float) -> Array:
        """The errors in units of their robust standard deviation."""
        sizes = np.abs(self.sample)
        # With ties at the centre, the scale is that of the other rows, unless those are few.
        untied = sizes[sizes > rounding]
        sd = np.median(untied if len(untied) > len(sizes) / 4 else sizes) / ndtri(0.75)
        return self.standard / max(sd, rounding, np.finfo(float).tiny)

    def cutoff(self, df: float) -> float:
        """The score that a sample of Gaussian errors exceeds anywhere with probability 0.05."""
        return float(-stdtrit(0.37 * df + 1, 0.025 / len(self.sample)))  # the MAD's efficiency
