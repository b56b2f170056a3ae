"""A fit in the solvers' coordinates."""

from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array
from hdrobust.losses import Loss
from hdrobust.solvers.linalg import Cholesky


@dataclass(frozen=True)
class Problem:
    """Minimise Σ w_i rho(y_i - a_i'b) + Σ (ridge_j b_j² / 2 + lasso_j |b_j|) over b.

    `single` is A in float32, `squares` the squared lengths of its columns, and `gram` the float32
    factor of A'A, if the rank check made one. Absent weights are all one.
    """

    A: Array
    single: np.ndarray
    squares: Array
    y: Array
    loss: Loss
    weights: Array | None = None
    ridge: Array | None = None
    lasso: Array | None = None
    gram: Cholesky | None = None

    def weigh(self, values: Array) -> Array:
        return values if self.weights is None else self.weights * values

    def value(self, coef: Array) -> float:
        total = self.weigh(self.loss.rho(self.y - self.A @ coef)).sum()
        if self.ridge is not None:
            total += self.ridge @ coef**2 / 2
        return total if self.lasso is None else total + self.lasso @ np.abs(coef)


def typical_size(values: Array) -> float:
    """About the median size of the values that are not zero, or zero if all are."""
    sizes = np.abs(values[values != 0])
    sizes = sizes[:: len(sizes) // 256 + 1]
    sizes.sort()
    return float(sizes[(len(sizes) - 1) // 2]) if len(sizes) else 0.0
