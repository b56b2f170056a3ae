"""Quantile fits by Mehrotra's interior point method, finished exactly.

The dual programme maximises y'ψ subject to A'ψ = 0 and lower ≤ ψ ≤ upper. Once its steps show which
rows are fitted exactly, the iterate is projected on that face (Mehrotra and Ye, 1993), and
checked against the optimality conditions. It need not be a vertex.
"""

import numpy as np

from hdrobust.arrays import Array
from hdrobust.errors import ConvergenceError
from hdrobust.solvers.effects.within import WithinDesign
from hdrobust.solvers.linalg import Inverse, norm, typical_size
from hdrobust.solvers.solution import NOISY_TOLERANCE, TOLERANCE, Iterate

MAX_STEPS, _MAX_LATE_STEPS = 300, 10
_TO_BOUNDARY = 0.9995
# In the finish, the other rows only hold still what the exactly fitted ones leave open.
_BOUND_WEIGHT = 1e-9
# Rows with less than this share of the mean weight are centred in proportion to it. Otherwise
# their signs would settle only after the steps had run out of digits.
_LIGHT = 1e-3
# With several factors, a score within 1e-8 of its bound may be resolved only after the ratio of the
# curvatures has passed what float64 can factorise. A second run keeps that ratio to about this.
_WIDEST_CURVATURES = 1e13
# A residual counts as zero below this share of the numbers whose difference it is.
_ROUNDING = 1e-13


def fit_interior(A: WithinDesign, y: Array, slopes: tuple[float, float], start: Array) -> Iterate:
    """Minimise Σ w_i max(slopes · r_i), with the weights of the design's projection."""
    best = Iterate.unfinished(start, 0)
    for widest in (np.inf, _WIDEST_CURVATURES):
        point, late_steps = _PrimalDual(A, y, slopes, start, widest), 0
        if np.all(np.abs(point.resid) <= _ROUNDING * point.magnitudes(start)):
            return Iterate(start, np.zeros(len(y)), np.zeros(len(y)), 0, 0.0)
        for count in range(1, MAX_STEPS):
            found = point.step()
            if found is not None and found.error < best.error:
                best = found._replace(iterations=count)
            if best.error <= TOLERANCE:
                return best
            late_steps += point.is_late
            if late_steps > _MAX_LATE_STEPS or not 0 < point.gap < np.inf:
                break
    if best.error <= NOISY_TOLERANCE:
        return best
    raise ConvergenceError(
        f"the optimality conditions hold only to {best.error:.1e}. The weights may be too uneven"
    )


class _PrimalDual:
    """Row 0 of `slack` is ψ − lower and row 1 is upper − ψ.

    `parts` are the negative and the positive part of the residuals, each with a margin. At the
    minimum, slack · parts is zero.
    """

    def __init__(
        self, A: WithinDesign, y: Array, slopes: tuple[float, float], coef: Array, widest: float
    ) -> None:
        self.A, self.y, self.slopes, self.coef = A, y, slopes, coef
        self.weights = A.projection.weights
        shares = np.minimum(self.weights / _LIGHT, 1.0)
        self.shares = shares / shares.mean() if shares.min() < 1 else 1.0
        self.resid = y - A.times(coef)
        self.slack = np.outer([-slopes[0], slopes[1]], self.weights)
        self.parts = np.maximum(np.outer([-1.0, 1.0], self.resid), 0.0)
        self.parts += 0.5 * np.vdot(self.slack, self.parts) / len(y) * self.shares / self.slack
        self.gap = np.vdot(self.slack, self.parts)
        self.damping = np.square(typical_size(self.resid) / widest**0.5) * len(y)

    @property
    def is_late(self) -> bool:
        """Whether the duality gap is so small that further steps may only add rounding."""
        return bool(self.gap < TOLERANCE * len(self.y) * typical_size(self.resid))

    def step(self) -> Iterate | None:
        """A predictor and a corrector. Return the finish that the first suggests, if any."""
        slack, parts = self.slack, self.parts
        curvature = parts[0] / slack[0]
        curvature += parts[1] / slack[1]
        curvature += self.damping / self.gap
        np.reciprocal(curvature, out=curvature)
        inverse = self.A.invert_hessian(curvature)
        dual = self.slopes[0] * self.weights + slack[0]

        # `fall` and `drop` are the shares of each slack and each part that a full step removes.
        _, fall = self._direction(inverse, curvature, dual, self.resid)
        is_clear = not np.any((fall > 0.3) & (fall < 0.7))
        found = self._finish(dual, fall > 0.5) if is_clear or self.is_late else None
        if found and found.error <= TOLERANCE:
            return found
        drop = 1 - fall
        dual_length, length = _length(fall), _length(drop)
        products = slack * parts
        gap = self.gap - length * np.vdot(products, drop) - dual_length * np.vdot(products, fall)
        drop *= fall
        gap += length * dual_length * np.vdot(products, drop)
        centre = (gap / self.gap) ** 3 * self.gap / products.size

        # Each product aims at its share of the centre, less the predictor's second-order term.
        aim = np.divide(centre * self.shares, products, out=products)
        aim -= drop
        np.multiply(aim, parts, out=drop)
        del fall
        move, fall = self._direction(inverse, curvature, dual, self.resid + drop[0] - drop[1])
        np.subtract(1 - aim, fall, out=drop)
        length = _length(drop)
        for values, share, taken in (slack, fall, _length(fall)), (parts, drop, length):
            share *= -taken
            share += 1
            values *= share
        self.coef = self.coef + length * move
        self.resid = self.y - self.A.times(self.coef)
        self.gap = np.vdot(slack, parts)
        return found

    def _direction(
        self, inverse: Inverse, curvature: Array, dual: Array, target: Array
    ) -> tuple[Array, Array]:
        """Newton's step in the coefficients, and the share of each slack that it removes."""
        move = inverse(self.A.adjoint(curvature * target + dual))
        change = target - self.A.times(move)
        change *= curvature
        fall = change / self.slack
        fall[0] *= -1
        return move, fall

    def _finish(self, dual: Array, at_bound: np.ndarray) -> Iterate:
        """Zero the residuals of the rows at no bound, and balance the scores on those rows."""
        A, weights, (left, right) = self.A, self.weights, self.slopes
        free = ~(at_bound[0] | at_bound[1])
        psi = np.where(free, dual / weights, np.where(at_bound[0], left, right))
        # The steps' own curvatures differ too much for the light rows to be fitted accurately.
        coef, resid, inverse = (
            self.coef,
            self.resid,
            A.invert_hessian(np.maximum(free, _BOUND_WEIGHT)),
        )
        for _ in range(3):
            coef = coef + inverse(A.adjoint(free * resid))
            resid = self.y - A.times(coef)
            psi -= free / weights * A.times(inverse(A.adjoint(weights * psi)))
            np.clip(psi, left, right, out=psi)
        del inverse

        tied = _ROUNDING * self.magnitudes(coef) >= np.abs(resid)
        psi = np.where(tied, psi, np.where(resid > 0, right, left))
        imbalance = np.abs(A.adjoint(weights * psi)) / np.sqrt(A.squares)
        error = imbalance.max() / (norm(weights) * np.sqrt(-left * right))
        return Iterate(coef, np.where(tied, 0.0, resid), psi, 0, error)

    def magnitudes(self, coef: Array) -> Array:
        """The size of the terms of each residual, which sets its rounding error."""
        A = self.A
        sizes = A.factors.expand(np.abs(coef[A.width :]))
        sizes += np.abs(self.y)
        for column, slope in zip(A.columns, coef, strict=False):
            sizes += np.abs(slope * column)
        # Coefficients that have run away must not excuse their own residuals.
        np.minimum(sizes, 1e3 * np.abs(self.y).max(), out=sizes)
        return sizes + (typical_size(sizes) + typical_size(self.y))


def _length(share: Array) -> float:
    """The longest step, up to 1, that leaves a little of every value."""
    return _TO_BOUNDARY / max(share.max(), _TO_BOUNDARY)
