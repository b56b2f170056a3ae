"""The special cases that El Karoui, Bean, Bickel, Lim and Yu solve by hand.

They share no code with the general solver, and so check it. Each returns r², and takes an array of
kappa as well as a number.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx, erfinv, gammainc, log_ndtr, ndtr

from hdrobust.arrays import Array


def l2_risk(kappa: ArrayLike, variance: float) -> Any:
    """Least squares, under any errors."""
    kappa = _checked(kappa)
    return variance * kappa / (1 - kappa)


def l2_finite_risk(n: ArrayLike, p: ArrayLike, variance: float) -> Any:
    """The exact mean squared error of least squares on a Gaussian design; inf if p = n - 1."""
    _checked(np.divide(p, n))
    with np.errstate(divide="ignore"):
        return variance * np.divide(p, np.subtract(n, p) - 1)


def l1_gaussian_risk(kappa: ArrayLike, sd: float = 1.0) -> Any:
    """L1 under Gaussian errors: sd² (kappa - zeta) / zeta, with zeta taken at (1 + kappa) / 2."""
    kappa = _checked(kappa)
    a = np.sqrt(2) * erfinv(kappa)
    # kappa - zeta is E min(Z², a²). Written so, it keeps its digits when kappa is small.
    clipped = gammainc(1.5, a * a / 2) + a * a * (1 - kappa)
    zeta = 2 * a * (np.exp(-a * a / 2) / np.sqrt(2 * np.pi) - a * (1 - kappa) / 2)
    return sd**2 * clipped / zeta


def l1_laplace_risk(kappa: ArrayLike) -> Any:
    """L1 under errors of density exp(-|x|) / 2, by dichotomous search on the paper's equation [2].

    With S the survival function of eps + rZ and S(c) = (1 - kappa) / 2, the equation is
    kappa r² = 4 ∫ x S(x) dx over [0, c].
    """
    kappa = _checked(kappa)
    nodes, weights = np.polynomial.legendre.leggauss(48)
    nodes, weights = (nodes + 1) / 2, weights / 2

    def too_large(r: Array) -> np.ndarray:
        c = _bisect(lambda c: _survival(c, r) < (1 - kappa) / 2, kappa / 2, 10 * r + 40)
        x = c[..., None] * nodes
        return kappa * r * r > 4 * c * ((x * _survival(x, r[..., None])) @ weights)

    return _bisect(too_large, np.sqrt(kappa) / 2, 4 * np.sqrt(kappa / (1 - kappa))) ** 2


def _survival(x: Array, r: Array) -> Array:
    """P(eps + rZ > x) for x ≥ 0, in a form that cannot overflow."""
    u = x / r
    damping = np.exp(-u * u / 2) / 2
    from_right = np.where(
        r > u,
        damping * erfcx(np.abs(r - u) / np.sqrt(2)),
        np.exp(np.minimum(r * r / 2 - x, 0) + log_ndtr(u - r)),
    )
    return ndtr(-u) + (from_right - damping * erfcx((r + u) / np.sqrt(2))) / 2


def _bisect(too_large: Callable[[Array], np.ndarray], low: Array, high: Array) -> Array:
    for _ in range(54):
        middle = np.sqrt(low * high)
        above = too_large(middle)
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return np.sqrt(low * high)


def _checked(kappa: ArrayLike) -> Array:
    kappa = np.asarray(kappa, dtype=float)
    if not ((kappa > 0) & (kappa < 1)).all():
        raise ValueError(f"kappa = p/n must lie strictly between 0 and 1, not {kappa}")
    return kappa
