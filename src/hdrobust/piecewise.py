"""Piecewise polynomials that stand in for a function to rounding error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from numpy.typing import ArrayLike

from hdrobust.arrays import Array

EPS = float(np.finfo(float).eps)
MAX_PANELS = 50_000
_ORDER = 16
_NODES = -np.cos(np.pi * np.arange(_ORDER) / (_ORDER - 1))
_AT_NODES = chebyshev.chebvander(_NODES, _ORDER - 1)
_TO_CHEBYSHEV = np.linalg.inv(_AT_NODES)
_TO_POWERS = np.column_stack(
    [np.pad(chebyshev.cheb2poly(row), (0, _ORDER - 1 - k)) for k, row in enumerate(np.eye(_ORDER))]
)

Function = Callable[[Array], Array]


def sample_points(left: Array, right: Array) -> Array:
    """The Chebyshev points of each panel, one column a panel. The ends lie just inside."""
    points = (left * (1 - _NODES[:, None]) + right * (1 + _NODES[:, None])) / 2
    inset = 1e-100 * (right - left)
    points[0], points[-1] = np.nextafter(left + inset, right), np.nextafter(right - inset, left)
    return points


def resample(points: Array, values: Array) -> Array:
    """Move columns of values from increasing points to the Chebyshev points of the same span."""
    local = 2 * (points - points[0]) / (points[-1] - points[0]) - 1
    series = np.linalg.solve(chebyshev.chebvander(local.T, _ORDER - 1), values.T[..., None])
    return _AT_NODES @ series[..., 0].T


def rounding(points: Array, values: Array) -> Array:
    """The error that rounding the points and the values leaves in each panel."""
    slope = np.ptp(values, axis=0) / np.maximum(np.ptp(points, axis=0), 1e-300)
    return 8 * EPS * (np.abs(values).max(axis=0) + slope * np.abs(points).max(axis=0))


class Panels(NamedTuple):
    """Values at the sample points of each panel, with the error of their interpolant."""

    edges: Array
    values: Array
    error: Array


def refine(
    function: Function,
    edges: Array,
    wanted: Callable[[Array, Array], ArrayLike],
    noise: Callable[[Array, Array], ArrayLike] = lambda points, values: 0.0,
) -> Panels:
    """Halve each panel until its error is at most `wanted(points, values)`.

    A kink spoils one half of a panel, and noise spoils both. So halving also stops where it helps
    neither half, if the error is below `noise(points, values)`. It stops everywhere at MAX_PANELS.
    """
    left, right, before = edges[:-1], edges[1:], np.full(len(edges) - 1, np.inf)
    finished, count = [], len(left)
    while len(left):
        points = sample_points(left, right)
        values = function(points)
        error = np.abs(_TO_CHEBYSHEV[-3:] @ (values - values[0])).max(axis=0)
        rough = ~(error <= wanted(points, values))
        stalled = rough & (error > before / 8) & (error < noise(points, values))
        rough &= ~(stalled & np.roll(stalled, len(left) // 2))
        rough &= (right - left > 64 * EPS * np.abs(left)) & (count < MAX_PANELS)
        finished.append((left[~rough], values[:, ~rough], error[~rough]))
        left, right, before = left[rough], right[rough], np.tile(error[rough], 2)
        count += len(left)
        middle = (left + right) / 2
        left, right = np.concatenate([left, middle]), np.concatenate([middle, right])
    left, values, error = (np.concatenate(part, axis=-1) for part in zip(*finished, strict=True))
    order = np.argsort(left)
    return Panels(np.append(left[order], edges[-1]), values[:, order], error[order])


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
        return self.within(self.edges[1:-1].searchsorted(x, side="right"), x)

    def within(self, panel: np.ndarray, x: Array) -> Array:
        """The values at points whose panels are known."""
        left, right = self.edges.take(panel), self.edges[1:].take(panel)
        local = ((x - left) - (right - x)) / (right - left)
        value = local * 0 + self.powers[-1].take(panel)
        for row in self.powers[-2::-1]:
            value *= local
            value += row.take(panel)
        return value

    def derivative(self) -> "Piecewise":
        return Piecewise(self.edges, polynomial.polyder(self.powers) * 2 / np.diff(self.edges))

    def areas(self) -> Array:
        """The integral over each panel."""
        even = self.powers[::2]
        return (1 / (2 * np.arange(len(even)) + 1)) @ even * np.diff(self.edges)

    def antiderivative(self, start: float) -> "Piecewise":
        """The integral from `start`."""
        powers = polynomial.polyint(self.powers, lbnd=-1) * np.diff(self.edges) / 2
        areas, first = self.areas(), int(self.edges[1:-1].searchsorted(start))
        powers[0, :first] -= np.cumsum(areas[:first][::-1])[::-1]
        powers[0, first + 1 :] += np.cumsum(areas[first:-1])
        powers[0] -= Piecewise(self.edges, powers)(start)
        return Piecewise(self.edges, powers)
