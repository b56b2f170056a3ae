"""How far each row lies from the bulk of the design, for a start that bad leverage cannot break."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.ranks import median
from hdrobust.inference.regression import Regression
from hdrobust.inference.scale import NORMAL_MAD

ROWS_PER_COLUMN = 10  # with fewer, the nearer rows alone cannot carry a fit
_SAMPLE = 2000
_SKEW_STEPS = 5
_NEAR, _FAR = 2.0, 4.0  # in robust standard deviations
_LOPSIDED = 1.3  # the ratio of the two quartile gaps of a normal column with 15% of far rows
_FARTHEST, _FARTHEST_HIDDEN = 1e9, 1e3


@dataclass(frozen=True)
class Remoteness:
    """Distances in robust standard deviations: in the farthest column, and in any direction tried.

    A cluster of far rows masks its own leverage. It shows in a column, or else in the direction in
    which the design is most skewed. Scattered far rows show in their leverage.
    """

    in_columns: Array
    overall: Array

    @classmethod
    def of(cls, regression: Regression, geometry: Geometry) -> "Remoteness":
        n, p = geometry.size, regression.X.shape[1]
        if not p or n < ROWS_PER_COLUMN * p:
            return cls(np.zeros(n), np.zeros(n))
        X = regression.X[geometry.rows]
        sample = (
            geometry.sample(regression.y[geometry.rows], _SAMPLE) if n > _SAMPLE else slice(None)
        )
        in_columns = _farthest(X, X[sample])
        squares = geometry.odds / geometry.weights
        direction = _projected(geometry, squares)
        for _ in range(_SKEW_STEPS):
            direction = _projected(geometry, direction**2)
        skewed = direction[:, None]
        radius = np.sqrt(squares / (median(squares) or 1.0))
        # Along a rare dummy these are vast, and weights to match would strain the solver.
        hidden = np.minimum(np.maximum(_farthest(skewed, skewed[sample]), radius), _FARTHEST_HIDDEN)
        return cls(in_columns, np.minimum(np.maximum(in_columns, hidden), _FARTHEST))

    @property
    def is_remote(self) -> np.ndarray:
        return self.nearness < 0.75

    @property
    def is_far_in_a_column(self) -> np.ndarray:
        """The rows of a rare group are remote, but not in this sense."""
        return self.in_columns > _FAR

    @cached_property
    def nearness(self) -> Array:
        """1 for the nearer half of the rows, and inversely as the distance for the others."""
        near = max(median(self.overall), _NEAR)
        return near / np.maximum(self.overall, near)

    @property
    def weights(self) -> Array:
        """Mallows' weights, under which the pull of a far row on an L1 fit is next to nothing."""
        nearness = self.nearness
        return np.maximum(np.square(nearness**2), nearness / 100)


def _projected(geometry: Geometry, values: Array) -> Array:
    """The centred least squares fit of the values, with a largest entry of 1."""
    values = values - values.mean()
    fitted = values - geometry.unexplained(values)
    size = np.abs(fitted).max()
    return fitted / size if size > 1e-6 * np.abs(values).max() else 0 * fitted


def _farthest(X: Array, sample: Array) -> Array:
    """Each row's largest distance from a column's median, in columns that are not mostly tied.

    A skewed column gets a longer unit, or its own tail would hide the far rows of the others.
    """
    n, ordered = len(sample), np.sort(sample.T, axis=1)
    centre = (ordered[:, n // 2] + ordered[:, (n - 1) // 2]) / 2
    short, long = np.sort([centre - ordered[:, n // 4], ordered[:, -1 - n // 4] - centre], axis=0)
    sd = (short + long) / (2 * NORMAL_MAD)
    varies = sd > 1e-12 * np.abs(centre)
    ratio = np.clip(long / np.where(short > 0, short, np.inf) / (_LOPSIDED + 3 / n**0.5), 1, 2)
    units, farthest = np.where(varies, sd * ratio**3, np.inf)[:, None], np.empty(len(X))
    for first in range(0, len(X), _SAMPLE):
        block = np.subtract(X[first : first + _SAMPLE].T, centre[:, None], order="C")
        farthest[first : first + _SAMPLE] = (np.abs(block, out=block) / units).max(axis=0)
    return farthest
