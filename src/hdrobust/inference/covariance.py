"""The covariance of the coefficients: how the noise is shared among the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.noise import Noise

# Weights may be inverse variances, unrelated to the errors, or inverse standard deviations.
_POWERS = (0.5, 0.0, 1.0)
_MAX_SAMPLE = 2000


@dataclass(frozen=True)
class Spreads:
    """The model that the size of a row's error is its weight to the power -`power`."""

    geometry: Geometry
    power: float

    @classmethod
    def best(cls, geometry: Geometry, noise: Noise) -> "Spreads":
        """The power that gives the leave-one-out residuals the highest t₄ likelihood."""
        if not (geometry.is_weighted and noise.scale > 0):
            return cls(geometry, _POWERS[0])
        seen = geometry.informative
        errors = np.abs(noise.loo_resid[seen] - np.median(noise.loo_resid[seen]))

        def misfit(model: Spreads) -> float:
            spread = model.of_rows()[seen]
            spread *= np.median(errors / spread) / 0.74 or noise.scale
            terms = np.log(spread) + 2.5 * np.log1p((errors / spread) ** 2 / 4)
            return float(terms.sum() + (model.power != _POWERS[0]))  # a near tie goes to the usual

        return min((cls(geometry, power) for power in _POWERS), key=misfit)

    @cached_property
    def shares(self) -> Array:
        """The variance of each row's error times its weight, up to a constant."""
        return self.geometry.weights ** (1 - 2 * self.power)

    @cached_property
    def from_others(self) -> float:
        return _reaching_others(self.geometry, self.shares)

    def of_rows(self, given_weight: bool = True) -> Array:
        """The size of each leave-one-out residual, over that of an error of average weight."""
        w = self.geometry.weights
        own = self.shares / w if given_weight else 1.0
        return np.sqrt(own + self.from_others * self.geometry.odds / w)


def covariance_root(noise: Noise, spreads: Spreads) -> Array:
    """A matrix T such that the covariance is T T'."""
    geometry, scale = spreads.geometry, noise.scale
    seen, leverage = geometry.informative, geometry.leverage
    if not scale > 0:
        return scale * geometry.factor
    shares = spreads.shares * _leverage_effect(noise, spreads)
    if noise.equation is None:  # least squares has its classical, exact estimate
        squares = (geometry.weights * (noise.loo_resid * (1 - leverage)) ** 2)[seen]
        scale = np.sqrt(squares.sum() / (shares @ (1 - leverage)))
    else:
        expected = (1 - leverage) * shares + leverage * _reaching_others(geometry, shares)
        scale /= np.sqrt(np.average(expected[seen], weights=leverage[seen]))
    if np.ptp(shares) < 1e-9 * shares.max():
        return scale * np.sqrt(shares[0]) * geometry.factor
    scaled = geometry.basis * np.sqrt(np.maximum(shares, 1e-12 * shares.max()))[:, None]
    triangle = lapack.dpotrf(blas.dsyrk(1.0, scaled.T), overwrite_a=True)[0]
    return blas.dtrmm(scale, triangle, geometry.factor.T).T


def _reaching_others(geometry: Geometry, shares: Array) -> float:
    """The mean of the shares, weighted by how much of each reaches the fits of other rows."""
    return float(geometry.reach @ shares / (geometry.reach.sum() or 1.0))


def _leverage_effect(noise: Noise, spreads: Spreads) -> Array | float:
    """The noise that a row passes on, as a function of its leverage.

    No convex loss can resist a row of high leverage, so such a row passes on its whole error. The
    variance is (1 - H) E[d²] / E[∂d/∂z]², with d = z - prox(z), and z drawn from the pooled errors.
    """
    equation, geometry = noise.equation, spreads.geometry
    seen = geometry.informative
    if equation is None or _is_even(geometry.leverage[seen]):
        return 1.0
    centre = np.median(noise.loo_resid[seen])
    errors = np.sort(((noise.loo_resid - centre) / spreads.of_rows())[seen])
    stride = 1 + len(errors) // _MAX_SAMPLE
    errors = errors[stride // 2 :: stride]
    low, high = np.clip([equation.leverage.min(), equation.leverage.max()], 1e-4, 0.99)
    nodes = np.linspace(low, high, 2 + int((high - low) / 0.2))
    variances = []
    for leverage in nodes:
        odds = leverage / (1 - leverage)
        z = centre + errors * np.sqrt(1 + odds)
        pull = z - equation.loss.prox(z, noise.step * odds)
        slope = max(equation.shrinkage(z, odds, noise.step).mean(), leverage / 4)
        variances.append((1 - leverage) * pull.var() / slope**2)
    return np.interp(geometry.leverage, nodes, variances) if min(variances) > 0 else 1.0


def _is_even(leverage: Array) -> bool:
    """Whether the leverages are so alike that the sandwich would change nothing of note."""
    mean = leverage @ leverage / leverage.sum()
    return bool(leverage @ (leverage - mean) ** 2 / leverage.sum() < 0.05**2)
