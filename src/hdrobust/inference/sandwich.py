"""The covariance for independent errors of any sizes.

A row's leave-one-out residual holds its own error and that of the fit. HC2 keeps a fixed share of
its square, and so misses much of the difference between rows once p/n is large. Here the fit's
variance is taken off instead, as in Cattaneo, Jansson and Newey (2018). Theirs solves n equations
for it; one step from HC2 is unbiased under equal errors, and in groups with variances of their own.
"""

from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.covariance import Covariance
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.linearisation import Linearisation
from hdrobust.solvers import row_blocks

# The step multiplies a row's noise by 1 / (1 - H), so past this leverage it is taken only in part.
# In full, it makes intervals 16% wider under equal errors at p/n = 0.75, against 10%.
FULL_STEP = 0.7
# The step can make a variance negative. It is kept above this share of HC2's.
FLOOR = 0.5


@dataclass(frozen=True)
class Sandwich(Covariance):
    """`unbiased` and `hc2` are two estimates of each row's variance.

    `expected` is that variance under the model of the spread. `noise` is the relative variance of
    its estimate, and `added` what the step adds to that. `usual` is the row's share in the variance
    of a typical coefficient, and `counted` the part of 1 / df that is in `Noise.df` already.
    """

    geometry: Geometry
    unbiased: Array
    hc2: Array
    expected: Array
    noise: Array
    added: Array
    usual: Array
    counted: float

    @classmethod
    def of(
        cls, fit: Linearisation, expected: Array, row_noise: float, design: Geometry
    ) -> "Sandwich":
        geometry, seen = fit.geometry, design.informative
        free, kept = np.maximum(1 - design.leverage, 1e-9), np.maximum(1 - geometry.leverage, 1e-9)
        # A row of unusual leverage says little of its own error, so the model partly speaks for it.
        trust = np.minimum(free / free[seen].mean(), 1.0) * seen
        squares = (trust * fit.resid**2 + (1 - trust) * expected) / kept**2 * seen
        hc2 = squares * free
        from_fit = (geometry.fit_variances(hc2) - geometry.leverage**2 * hc2) / kept**2 * seen
        # Under least squares this factor is 1. Otherwise it makes up for the smoothed curvatures.
        weights = fit.curvature * kept**2
        factor = weights @ squares / (weights @ hc2 + max(weights @ from_fit, 0))
        hc2, from_fit = factor * hc2, factor * from_fit
        step = np.minimum(free / (1 - FULL_STEP), 1.0)
        unbiased = hc2 + step * (squares - from_fit - hc2)

        # Within a small group the step changes nothing, but the residuals repeat each other.
        in_groups = 0.0
        if free.mean() < 0.98:
            others = design.leverage.sum() / (design.leverage @ design.leverage) - 1
            in_groups = min(others / max(design.neighbours, 1e-9), 1.0)
        gain = in_groups / np.maximum(free, 0.5) + (1 - in_groups) * (1 - step + step / free) ** 2
        noise = row_noise * trust**2
        usual = design.leverage - (design.effects.leverage if design.effects else 0.0)
        usual = usual / usual.sum()
        counted = 1 / design.size if geometry is design else noise @ usual**2 / 2
        expected = expected / free
        return cls(geometry, unbiased, hc2, expected, noise, noise * (gain - 1), usual, counted)

    def variances(self, directions: Array) -> tuple[Array, Array]:
        """The degrees of freedom are Satterthwaite's, from the rows' shares in each variance.

        The step only moves variance between rows, so its noise counts where a share is unusual.
        """
        # The units are taken out, or fourth powers could overflow.
        expected, usual = self.expected / self.expected.max(), self.usual
        lengths = np.abs(directions).max(axis=1) + 1e-300
        directions = directions / lengths[:, None]
        of_squares = np.array([self.unbiased, self.hc2, expected, expected * self.added * usual])
        of_fourths = expected**2 * (self.noise + self.added)
        sums, fourths = np.zeros((4, len(directions))), np.zeros(len(directions))
        for rows in row_blocks(*self.geometry.basis.shape):
            squares = np.square(self.geometry.basis[rows] @ directions.T)
            sums += of_squares[:, rows] @ squares
            fourths += of_fourths[rows] @ np.square(squares, out=squares)
        unbiased, hc2, total, crossed = sums
        total = np.where(total > 0, total, np.inf)
        noise = fourths / total / total - 2 * crossed / total + self.added @ usual**2
        variances = np.maximum(unbiased, FLOOR * hc2) * lengths * lengths
        return variances, np.maximum(noise / 2 - self.counted, 0)

    def matrix(self, directions: Array) -> Array:
        shares = self.geometry.basis @ directions.T
        return (shares.T * self.unbiased) @ shares

    def definite(self, directions: Array) -> Array:
        """No estimate that is unbiased for every contrast is definite once p/n is large.

        HC2's is then stretched along the coefficients, by Newton's method, to their variances.
        """
        basis, wanted = self.geometry.basis, self.variances(directions)[0]
        meat = (basis.T * self.unbiased) @ basis
        values, vectors = np.linalg.eigh(meat)
        if values[0] < 0:
            values, vectors = np.linalg.eigh(self.geometry.gram(self.hc2))
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        units, wanted = directions / lengths, wanted / lengths[:, 0] ** 2
        root, cosines = units @ vectors * np.sqrt(np.maximum(values, 0)), units @ units.T
        for _ in range(20):
            matrix = root @ root.T
            gap = wanted - matrix.diagonal()
            if np.all(np.abs(gap) <= 1e-10 * wanted):
                break
            stretch = np.linalg.lstsq(2 * cosines * matrix, gap, 1e-10)[0]
            root += (cosines * stretch) @ root / max(1, 2 * np.abs(stretch).max())
        root *= lengths * np.sqrt(wanted / (np.sum(root**2, axis=1) + 1e-300))[:, None]
        return root @ root.T
