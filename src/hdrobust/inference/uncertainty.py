"""The uncertainty of a fit: a covariance, allowances for bias, and where neither will do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference import allowances
from hdrobust.inference.clusters import Clustered
from hdrobust.inference.covariance import Covariance, IdenticalErrors
from hdrobust.inference.expectation import expected_squares
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.linearisation import linearise
from hdrobust.inference.noise import FEW_NEIGHBOURS, UNINFORMED, Noise, asymmetry, estimate
from hdrobust.inference.sandwich import Sandwich
from hdrobust.inference.selection import Selection
from hdrobust.inference.spread import Spread
from hdrobust.inference.wald import FTest, TTest

COV_TYPES = ("robust", "iid")
ONE_CLUSTER = "it rests on one cluster"
DRIFTS = "at this p/n an asymmetric loss biases the level of the fit; use predict_quantile"
BIASED = (
    "at this p/n, errors of uneven size would bias an asymmetric loss by more than the data can "
    'show; use predict_quantile, or cov_type="iid" if the errors share one law'
)
# By the theory, the allowance for the level holds while p/n is below this times 1 - asymmetry.
_LEVEL_RANGE = 3.0
# Past this, the noise in the slopes' allowance would be as large as their standard errors.
_MAX_PULL = 0.8
_ALWAYS_IN_RANGE = 0.11


@dataclass(frozen=True)
class Uncertainty:
    """Contrasts are of the coefficients that `design.factor` has rows for."""

    design: Geometry
    covariance: Covariance
    noise: Noise
    level: Array  # the allowance for the level of the fit, as a column
    others: Array  # further allowances
    widening: float = 1.0
    level_obstacle: str = ""
    obstacle: str = ""

    def t_test(self, matrix: Array | None, effect: Array, null: Any, rows: Sequence[Any]) -> TTest:
        """With no matrix, the contrasts are the coefficients. Notes name a row by `rows`."""
        if self.obstacle or not len(effect):
            return TTest.withheld(effect, self.obstacle)
        sources = (self.design.factor, self.covariance.geometry.factor, self.level, self.others)
        plain, directions, level, others = (s if matrix is None else matrix @ s for s in sources)
        sampling, own = self.covariance.variances(directions)
        sd = np.sqrt(self.widening**2 * sampling + _squares(level) + _squares(others))
        notes = np.full(len(effect), "", dtype=object)
        if self.noise.scale > 0:
            notes[sd < 1e-7 * self.noise.scale * np.sqrt(_squares(plain))] = UNINFORMED
        notes[np.abs(level[:, 0]) > sd / 2] = self.level_obstacle
        notes[self.covariance.unseen(directions)] = ONE_CLUSTER
        culprits = self.design.rests_on_one_row(plain)
        notes[culprits >= 0] = [f"it rests on row {rows[row]}" for row in culprits[culprits >= 0]]
        sd = np.where(notes == "", sd, np.nan)
        df = np.maximum(1 / (self.covariance.shared_noise(self.noise) + own), 1.0) + 0 * sd
        with np.errstate(divide="ignore", invalid="ignore"):
            return TTest(effect, sd, df, (effect - null) / sd, list(notes))

    def f_test(self, matrix: Array, gaps: Array, each: TTest) -> FTest:
        plain = matrix @ self.design.factor
        lengths = np.sqrt(_squares(plain))[:, None]
        left, sizes, _ = np.linalg.svd(plain / lengths, full_matrices=False)
        if len(sizes) < len(matrix) or sizes[-1] < 1e-15 * len(matrix):
            raise ValueError("the contrasts are linearly dependent: drop one of them")
        if any(each.notes):
            raise ValueError(f"these contrasts cannot be tested: {max(each.notes)}")
        if len(matrix) == 1 or self.noise.scale == 0:
            worst = np.abs(each.tvalue).argmax()
            fvalue, pvalue = each.tvalue[worst] ** 2, each.pvalue[worst]
            return FTest(float(fvalue), float(pvalue), len(matrix), float(each.df[worst]))
        # The nearest contrasts that would be uncorrelated under equal errors.
        whiten = left @ (left / sizes / lengths).T
        units = whiten @ matrix @ self.covariance.geometry.factor
        allowed = whiten @ matrix @ np.column_stack([self.level, self.others])
        covariance = self.covariance.matrix(units)
        variances, own = self.covariance.variances(units)
        np.fill_diagonal(covariance, variances)
        covariance = self.widening**2 * covariance + allowed @ allowed.T
        return FTest.by_moments(
            whiten @ gaps, covariance, own, self.covariance.shared_noise(self.noise)
        )

    def matrix(self) -> Array:
        """The covariance of the coefficients."""
        allowed = np.column_stack([self.level, self.others])
        sampling = self.covariance.definite(self.covariance.geometry.factor)
        return self.widening**2 * sampling + allowed @ allowed.T

    def allowed_for(self, each: TTest) -> np.ndarray:
        """Which coefficients the allowances widen by a tenth or more."""
        sampling = each.sd**2 - _squares(self.level) - _squares(self.others)
        return each.sd**2 > 1.1**2 * sampling


def assess(
    selection: Selection,
    design: Geometry,
    noise: Noise,
    spread: Callable[[], Spread],
    robust: bool,
    clusters: np.ndarray | None,
) -> Uncertainty:
    """`spread` is called only if needed. It may depend on the columns only if `robust`."""
    regression, loss, solution = selection.regression, selection.loss, selection.solution
    none = np.zeros((len(design.factor), 1))

    def plain(obstacle: str) -> Uncertainty:
        covariance = IdenticalErrors(design, noise, spread())
        return Uncertainty(design, covariance, noise, none, none, obstacle=obstacle)

    if not noise.scale > 0 or not design.factor.size:
        return plain(noise.obstacle)

    kappa = (design.rank - 1) / design.size
    lean = 0.0 if selection.learnt else asymmetry(loss, noise.scale)
    lean = lean if lean > 1e-6 else 0.0
    pull = allowances.pull(kappa, lean)
    if robust and pull * lean > _MAX_PULL and kappa > _ALWAYS_IN_RANGE:
        return plain(BIASED)
    level = allowances.shift(design, selection.level_sd or noise.scale * kappa * lean)
    others = [none]
    resid, psi = solution.resid[design.rows], solution.psi[design.rows]
    if noise.equation:
        others.append(allowances.flat_stretches(design, loss, resid, psi, noise.scale))
    if loss.corners:
        others.append(allowances.lattice(design, regression.y[design.rows], resid))
    if robust and lean:
        others.append(pull * allowances.uneven_quantile(regression, design, resid))
    if robust and noise.equation and not design.is_sparse(FEW_NEIGHBOURS) and spread().varies:
        local = estimate(regression, design, loss, solution, spread().sizes)
        noise = noise if local.obstacle else local
    covariance: Covariance
    if not robust:
        covariance = IdenticalErrors(design, noise, spread())
    elif clusters is None:
        fit = linearise(design, noise, spread)
        covariance = Sandwich.of(fit, *expected_squares(fit, noise, spread()), design)
    else:
        absorbed = [codes[design.rows] for codes in regression.absorbed]
        covariance = Clustered.of(linearise(design, noise, spread), clusters[design.rows], absorbed)
    drifts = DRIFTS if kappa > _LEVEL_RANGE * (1 - lean) else ""
    allowed = np.column_stack(others)
    return Uncertainty(design, covariance, noise, level, allowed, selection.widening, drifts)


def _squares(matrix: Array) -> Array:
    return np.einsum("ij,ij->i", matrix, matrix)
