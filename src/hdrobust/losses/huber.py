"""Huber's loss."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hdrobust.arrays import Array, require_positive
from hdrobust.losses.base import Loss


@dataclass(frozen=True)
class Huber(Loss):
    """rho(x) = x²/2 inside [-k, k] and k|x| - k²/2 outside. `k` is in the units of y."""

    k: float = 1.345

    def __post_init__(self) -> None:
        require_positive("Huber's threshold k", self.k)

    @property
    def kinks(self) -> tuple[float, ...]:
        return (-self.k, self.k)

    def rho(self, x: ArrayLike) -> Array:
        clipped = self.psi(x)
        return clipped * np.subtract(x, clipped / 2)

    def psi(self, x: ArrayLike) -> Array:
        return np.clip(np.asarray(x, dtype=float), -self.k, self.k)

    def psi_deriv(self, x: ArrayLike) -> Array:
        return (np.abs(x) <= self.k).astype(float)

    def prox(self, x: ArrayLike, t: ArrayLike) -> Array:
        return np.subtract(x, np.multiply(t, self.psi(np.divide(x, np.add(1.0, t)))))
