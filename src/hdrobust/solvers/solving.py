"""The front door: check the data, choose coordinates and a method, and undo the coordinates."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hdrobust.arrays import Array
from hdrobust.losses import Loss, PiecewiseLinear, Quantile
from hdrobust.penalties import NetPenalty, Penalty
from hdrobust.solvers.checks import checked_data
from hdrobust.solvers.design import Coordinates, column_scales
from hdrobust.solvers.effects.fits import fit_absorbed
from hdrobust.solvers.observations import Observations, Reduction
from hdrobust.solvers.quantile.fits import fit_linear, fit_linear_lasso
from hdrobust.solvers.quantile.levels import fit_levels
from hdrobust.solvers.smooth.fits import fit_convex
from hdrobust.solvers.smooth.problem import Problem
from hdrobust.solvers.smooth.terms import AbsoluteTerm, ProxTerm, Term
from hdrobust.solvers.solution import Iterate, Solution
from hdrobust.solvers.threads import limited_threads


def solve(
    X: ArrayLike,
    y: ArrayLike,
    loss: Loss,
    *,
    intercept: bool = True,
    weights: ArrayLike | None = None,
    penalty: Penalty | None = None,
    absorb: Sequence[ArrayLike] | None = None,
    start: Solution | None = None,
) -> Solution:
    """Minimise (1/n) Σ w_i rho(y_i - mu - x_i'beta) + alpha P(beta), and certify the answer.

    Parameters
    ----------
    X, y : array
        The design, with no constant column, and the response.
    loss : Loss
    intercept : bool
        Whether to fit mu.
    weights : array, optional
        A weight for each row, which may be zero.
    penalty : Penalty, optional
    absorb : sequence of integer arrays, optional
        For each factor, the level of each row, counted from 0. Each level gets an effect, and the
        effects take the place of mu.
    start : Solution, optional
        An earlier solution for the same X, from which a nearby problem is solved sooner. Fits that
        are linear programmes ignore it.
    """
    if not isinstance(loss, Loss):
        raise ValueError(f"the loss must be a Loss, such as Huber(1.345), not {loss!r}")
    if penalty is not None and not isinstance(penalty, Penalty):
        raise ValueError(f"the penalty must be a Penalty, such as Ridge(0.5), not {penalty!r}")
    whole = checked_data(X, y, weights, intercept, absorb, penalised=penalty is not None)
    # Float32 and trial steps may overflow. The checks and the certificate judge the outcome.
    with np.errstate(all="ignore"), limited_threads(whole.X.shape):
        reduction = Reduction(whole)
        data, nearby = reduction.data, None if start is None else reduction.start(start)
        if penalty is None or data.X.shape[1] == 0:
            return reduction.solution(loss, _fit_plain(data, loss, nearby))
        units = np.ones(data.X.shape[1])
        if penalty.standardise:
            units = column_scales(data.X, data.weights, data.intercept)
        strength = len(whole.y) * penalty.strength / reduction.unit
        found = _fit_penalised(data, loss, penalty, strength, units, nearby)
        value = penalty.value(units * found.coef[data.intercept :])
        return reduction.solution(loss, found, value)


def solve_quantiles(
    X: ArrayLike,
    y: ArrayLike,
    levels: Sequence[float],
    *,
    intercept: bool = True,
    weights: ArrayLike | None = None,
    absorb: Sequence[ArrayLike] | None = None,
) -> Iterator[Solution]:
    """Yield `solve` under Quantile(level) for each level, sooner if the levels rise gradually."""
    losses = [Quantile(level) for level in levels]
    whole = checked_data(X, y, weights, intercept, absorb, penalised=False)
    reduction = Reduction(whole)
    if whole.factors:
        fits = fit_absorbed(reduction.data, losses)
    else:
        fits = fit_levels(reduction.data, losses)
    for loss in losses:
        with np.errstate(all="ignore"), limited_threads(whole.X.shape):
            solution = reduction.solution(loss, next(fits))
        yield solution


def _fit_plain(data: Observations, loss: Loss, start: Iterate | None) -> Iterate:
    X, y, weights, intercept, factors = data
    if factors:
        return next(fit_absorbed(data, [loss], start))
    design = Coordinates(X, intercept)
    if isinstance(loss, PiecewiseLinear):
        return design.restore(fit_linear(design, y, loss, weights))
    inverse_gram = design.condition().factor.solve
    return _fit_from(
        design, Problem(design.matrix, y, loss, weights, None, None, inverse_gram), start
    )


def _fit_penalised(
    data: Observations,
    loss: Loss,
    penalty: Penalty,
    strength: float,
    units: Array,
    start: Iterate | None,
) -> Iterate:
    design = Coordinates(data.X, data.intercept)
    ridge, term = _penalty_terms(design, penalty, strength, units)
    if isinstance(loss, PiecewiseLinear) and ridge is None and isinstance(term, AbsoluteTerm):
        weights = np.ones(len(data.y)) if data.weights is None else data.weights
        return design.restore(fit_linear_lasso(design.matrix, data.y, loss, weights, term.bounds))
    return _fit_from(design, Problem(design.matrix, data.y, loss, data.weights, ridge, term), start)


def _fit_from(design: Coordinates, problem: Problem, start: Iterate | None) -> Iterate:
    if start is None:
        return design.restore(fit_convex(problem, np.zeros(problem.A.shape[1])))
    return design.restore(fit_convex(problem, design.to_coef(start.coef), start.psi))


def _penalty_terms(
    design: Coordinates, penalty: Penalty, strength: float, units: Array
) -> tuple[Array | None, Term | None]:
    """strength · P(units · slopes) in the design's coordinates: a ridge, and any other term."""
    first, p = int(design.intercept), design.X.shape[1]
    per_coef = np.zeros(first + p)
    per_coef[first:] = units
    per_coef /= design.equilibrate()
    # A subclass of one of the three may have a prox of its own.
    if not isinstance(penalty, NetPenalty) or type(penalty).prox is not NetPenalty.prox:
        return None, ProxTerm(penalty, strength / p, p**0.5 * per_coef[first:], first)
    share = penalty.l1_ratio
    ridge = (1 - share) * strength * per_coef * per_coef if share < 1 else None
    return ridge, AbsoluteTerm(share * strength / p**0.5 * per_coef) if share > 0 else None
