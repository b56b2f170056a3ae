"""A log-concave error eps, seen through Gaussian noise: its law given z = eps + rZ."""

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from hdrobust.arrays import Array
from hdrobust.laws import Law
from hdrobust.piecewise import sample_points
from hdrobust.theory.density import Density
from hdrobust.theory.measures import Components
from hdrobust.theory.quadrature import on_panels, overlay
from hdrobust.theory.reading import read_law

_REFUSAL = (
    "the optimal loss is known only for errors with a log-concave density, since otherwise the "
    "formula need not give a convex loss; {}. Compare losses with `risk` or `best_huber` instead"
)


class LogConcave:
    """The error is loc + scale U; all else is in the units of U."""

    def __init__(self, errors: Law) -> None:
        law = read_law(errors, "errors", (2.0, 2.0))
        if len(law.atoms):
            raise ValueError(_REFUSAL.format("these errors have atoms, and so no density"))
        if isinstance(law, Components):
            law = Density(_Mixture(law), law.loc, 1.0, (2.0, 2.0))
        assert isinstance(law, Density)
        self.loc, self.scale, self._law = law.loc, law.scale, law.law
        self.support = np.array(law.law.support(), dtype=float)
        edges = law.table.edges
        grid = np.unique(sample_points(edges[:-1], edges[1:])[1:-1])
        far = law.median + law.spread * np.outer([-1, 1], 1.2 ** np.arange(40)).ravel()
        grid = np.union1d(grid, far[(far < edges[0]) | (far > edges[-1])])
        height = self._logpdf(grid)
        inside = np.flatnonzero(height > height.max() - 600)
        for side, last, beyond in ((0, inside[0], inside[0] - 1), (1, inside[-1], inside[-1] + 1)):
            if 0 <= beyond < len(grid) and height[beyond] == -1e300 and height[last] > -100:
                self.support[side] = self._boundary(grid[last], grid[beyond])
        grid, height = (column[inside[0] : inside[-1] + 1] for column in (grid, height))
        self._require_concave(grid, height)
        self.mean, variance = law.mean_and_variance
        self.sd = float(np.sqrt(variance))
        self._bulk = grid[np.flatnonzero(height > height.max() - 42)[[0, -1]]]
        self._bulk = np.where(np.abs(self.support - self._bulk) < self.sd, self.support, self._bulk)
        self._cuts = np.union1d(edges, self.support)
        self._grid = (grid[1:] + grid[:-1]) / 2
        apart = np.diff(grid) > 1e-7 * self.sd
        self._grid, slope = self._grid[apart], (np.diff(height) / np.diff(grid))[apart]
        self._pull = np.maximum.accumulate(-slope)

    def _logpdf(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.fmax(self._law.logpdf(x), -1e300)

    def _boundary(self, inside: float, outside: float) -> float:
        """Where the density ends. Some laws declare a wider support than they have."""
        for _ in range(12):
            x = np.linspace(inside, outside, 33)
            first_outside = np.argmin(self._logpdf(x) > -1e300)
            inside, outside = x[first_outside - 1], x[first_outside]
        return inside

    def _require_concave(self, x: Array, height: Array) -> None:
        share = (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
        dip = height[:-2] + share * (height[2:] - height[:-2]) - height[1:-1]
        dips = dip > 1e-9 * (1 + np.abs(height[1:-1]))
        if dips.any():
            where = self.loc + self.scale * x[1:-1][dips][height[1:-1][dips].argmax()]
            reason = (
                f"these errors are not log-concave: their log density bends up near {where:.3g}"
            )
            raise ValueError(_REFUSAL.format(reason))

    def edges(self, r: float, whole: bool = False) -> Array:
        """Panels over the likely z. With `whole`, also until E[eps|z] spans the likely errors."""
        width = np.hypot(r, self.sd)
        ends = self._bulk + np.array([-9, 9]) * r
        if whole:
            pull = np.interp(self._bulk, self._grid, self._pull)
            pull = np.where(self._bulk == self.support, np.array([-50, 50]) / self.sd, pull)
            reach = self._bulk + r * r * pull
            ends = np.array([min(ends[0], reach[0]), max(ends[1], reach[1])])
        steps = width * 2.0 ** np.arange(0.5, 60)
        inner = np.concatenate([self.mean - steps, [self.mean], self.mean + steps])
        return np.union1d(
            ends, inner[(inner > ends[0] + width / 2) & (inner < ends[1] - width / 2)]
        )

    def posterior(self, points: Array, r: float) -> Array:
        """The density of z at the points, and the mean and variance of the error there."""
        z = points.ravel()
        mode = z - np.interp(z, self._grid + r * r * self._pull, r * r * self._pull)
        mode = np.clip(mode, *self.support)
        # The posterior is no wider than r. It is narrower where the prior is, or at a boundary.
        narrowest = np.minimum(min(r, self.sd), 2 * r * r / np.maximum(np.abs(z - mode), r))
        steps = np.array([9, 6, *(3 / 2.0 ** np.arange(np.log2(3 * r / narrowest.min())))]) * r
        steps = np.where(steps > narrowest[:, None], steps, 0.0)
        breaks = mode[:, None] + np.column_stack([-steps, 0 * z, steps[:, ::-1]])
        left, right, source, _ = overlay(breaks[:, :-1].ravel(), breaks[:, 1:].ravel(), self._cuts)
        owner = source // (breaks.shape[1] - 1)
        x, weight = on_panels(left, right, 12)
        x_from_mode, z_from_mode = x - mode[owner], z - mode
        height = self._logpdf(x) + x_from_mode * (z_from_mode[owner] - x_from_mode / 2) / r**2
        peak = np.maximum.reduceat(height.max(axis=0), owner.searchsorted(np.arange(len(z))))
        weight *= np.exp(height - peak[owner])
        total, first, second = (
            np.bincount(owner, terms.sum(axis=0))
            for terms in (weight, weight * x_from_mode, weight * x_from_mode**2)
        )
        density = total * np.exp(peak - (z_from_mode / r) ** 2 / 2) / (r * np.sqrt(2 * np.pi))
        moments = [density, mode + first / total, second / total - (first / total) ** 2]
        return np.reshape(moments, (3, *points.shape))


class _Mixture:
    """The methods of a scipy.stats law, for a mixture without atoms."""

    def __init__(self, law: Components) -> None:
        self.law = law

    def support(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def _scores(self, x: Array) -> Array:
        return (x[..., None] - self.law.means) / self.law.sds

    def logpdf(self, x: Array) -> Array:
        heights = self.law.mass / (self.law.sds * np.sqrt(2 * np.pi))
        return logsumexp(np.log(heights) - self._scores(x) ** 2 / 2, axis=-1)

    def pdf(self, x: Array) -> Array:
        return np.exp(self.logpdf(x))

    def cdf(self, x: Array) -> Array:
        return ndtr(self._scores(x)) @ self.law.mass

    def ppf(self, level: Array) -> Array:
        """Roughly: the quantiles only place the first panels."""
        mean, variance = self.law.mean_and_variance
        return mean + np.sqrt(variance) * ndtri(level)
