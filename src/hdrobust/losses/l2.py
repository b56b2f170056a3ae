"""Least squares."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hdrobust.arrays import Array
from hdrobust.losses.base import Loss


@dataclass(frozen=True)
class L2(Loss):
    """rho(x) = x² / 2."""

    @property
    def kinks(self) -> tuple[float, ...]:
        return ()

    def rho(self, x: ArrayLike) -> Array:
        return np.square(x, dtype=float) / 2

    def psi(self, x: ArrayLike) -> Array:
        return np.array(x, dtype=float)

    def psi_deriv(self, x: ArrayLike) -> Array:
        return np.ones(np.shape(x))

    def prox(self, x: ArrayLike, t: ArrayLike) -> Array:
        return np.divide(x, np.add(1.0, t))
