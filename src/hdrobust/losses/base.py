"""The interface of a loss."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hdrobust.arrays import Array
from hdrobust.losses.numerical import Tabulation, solve_prox, tabulate


class Corner(NamedTuple):
    """A point at which psi jumps, with the slopes of rho on its two sides."""

    at: float
    left: float
    right: float


class Loss(ABC):
    """A convex function of the residual. Every method works elementwise on arrays.

    A subclass needs only `rho`. Whatever else it leaves out is found numerically.
    """

    @abstractmethod
    def rho(self, x: ArrayLike) -> Array:
        """The loss."""

    def psi(self, x: ArrayLike) -> Array:
        """The derivative of rho, or a subgradient at a corner."""
        return self._table.psi(x)

    def psi_deriv(self, x: ArrayLike) -> Array:
        """The derivative of psi, where it has one."""
        return np.maximum(self._table.psi_deriv(x), 0.0)

    def prox(self, x: ArrayLike, t: ArrayLike) -> Array:
        """The minimiser over y of rho(y) + (x - y)² / (2t)."""
        x, t = np.broadcast_arrays(np.asarray(x, dtype=float), np.asarray(t, dtype=float))
        y = np.array(x)
        free = np.array(t > 0)
        for at, left, right in self.corners:
            caught = (t * left <= x - at) & (x - at <= t * right)
            y[caught], free[caught] = at, False
        x, t = x[free], t[free]
        with np.errstate(all="ignore"):
            # The root lies within one gradient step of x, and on x's side of the minimum of rho.
            ends = np.minimum(x, self.minimiser), np.maximum(x, self.minimiser)
            bound = np.clip(x - t * self.psi(x), *ends)
            y[free] = solve_prox(self.psi, self.psi_deriv, x, t, bound)
        return y[()]

    @property
    def kinks(self) -> tuple[float, ...]:
        """The points at which psi may not be smooth."""
        return self._table.kinks

    @cached_property
    def corners(self) -> tuple[Corner, ...]:
        """The kinks at which psi jumps."""
        found = []
        for at in self.kinks:
            step = 1e-13 * abs(at) or 1e-30
            far_left, left, right, far_right = self.psi(at + step * np.array([-1e3, -1, 1, 1e3]))
            size = np.abs(self.psi(at + np.array([-1, 1]) * (abs(at) or 1.0))).max()
            if right - left > max(0.999 * (far_right - far_left), 1e-6 * size):
                found.append(Corner(at, float(left), float(right)))
        return tuple(found)

    @cached_property
    def minimiser(self) -> float:
        """A point at which rho is least: zero, unless the loss is centred elsewhere."""
        reach = 2.0 ** np.arange(-100, 200)
        grid = np.concatenate([-reach[::-1], reach])
        with np.errstate(all="ignore"):
            left, right = self.psi(np.array([-reach[0], reach[0]]))
            if left <= 0 <= right:
                return 0.0
            for _ in range(12):
                above = max(int(np.argmax(self.psi(grid) > 0)), 1)
                grid = np.linspace(grid[above - 1], grid[above], 33)
        return float(grid[0])

    @cached_property
    def _table(self) -> Tabulation:
        return tabulate(self.rho)
