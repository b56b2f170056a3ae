"""Piecewise polynomials that stand in for a function to rounding error."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from numpy.typing import ArrayLike

from hdrobust.arrays import Array

_ORDER = 16
_NODES = -np.cos(np.pi * np.arange(_ORDER) / (_ORDER - 1))
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_NODES, _ORDER - 1))
_TO_POWERS = np.column_stack(
    [np.pad(chebyshev.cheb2poly(row), (0, _ORDER - 1 - k)) for k, row in enumerate(np.eye(_ORDER))]
)


def sample_points(left: Array, right: Array) -> Array:
    """The Chebyshev points of each panel, ends included: one column a panel."""
    return (left * (1 - _NODES[:, None]) + right * (1 + _NODES[:, None])) / 2


def misfit(values: Array) -> Array:
    """For each column of values at the sample points, the error of its interpolant."""
    return np.abs(_TO_CHEBYSHEV[-3:] @ (values - values[0])).max(axis=0)


def bisect_panels(
    edges: Array, is_rough: Callable[[Array, Array], np.ndarray], limit: int = 20_000
) -> Array:
    """Halve panels until none `is_rough(left, right)`, or there are more than `limit`.

    After the first round, the first half of the arguments are the siblings of the second half.
    """
    left, right = edges[:-1], edges[1:]
    while len(left) and len(edges) <= limit:
        middle = (left + right) / 2
        rough = is_rough(left, right) & (left < middle) & (middle < right)
        left, middle, right = left[rough], middle[rough], right[rough]
        edges = np.concatenate([edges, middle])
        left, right = np.concatenate([left, middle]), np.concatenate([middle, right])
    return np.sort(edges)


@dataclass(frozen=True, eq=False)
class Piecewise:
    """A polynomial on each panel, in a coordinate from -1 to 1. It is constant past the ends."""

    edges: Array
    powers: Array

    @classmethod
    def through(cls, edges: Array, values: Array, noise: ArrayLike = 0.0) -> "Piecewise":
        """Interpolate values at the sample points, dropping the terms smaller than `noise`."""
        series = _TO_CHEBYSHEV @ (values - values[0])
        series[0] += values[0]
        significant = np.logical_or.accumulate((np.abs(series) > noise)[::-1])[::-1]
        terms = max(int(significant.sum(axis=0).max()), 1)
        return cls(edges, (_TO_POWERS @ (series * significant))[:terms])

    def __call__(self, x: ArrayLike) -> Array:
        x = np.minimum(np.maximum(x, self.edges[0]), self.edges[-1])
        panel = self.edges[1:-1].searchsorted(x, side="right")
        left, right = self.edges.take(panel), self.edges[1:].take(panel)
        local = ((x - left) - (right - x)) / (right - left)
        value = self.powers[-1].take(panel)
        for row in self.powers[-2::-1]:
            value *= local
            value += row.take(panel)
        return value

    def derivative(self) -> "Piecewise":
        return Piecewise(self.edges, polynomial.polyder(self.powers) * 2 / np.diff(self.edges))
