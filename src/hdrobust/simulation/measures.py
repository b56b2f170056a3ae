"""Measurements of one fit. Each gives the named numbers that make up a stored replicate."""

from dataclasses import replace

import numpy as np

from hdrobust.arrays import Array
from hdrobust.simulation.cells import Cell, Sample
from hdrobust.simulation.methods import Estimator, Method, estimator
from hdrobust.solvers import Solution, solve

# The residuals' distribution function is recorded at these points.
RESIDUAL_GRID = {f"cdf({x:g})": float(x) for x in np.arange(-4.25, 4.5, 0.5)}
ROWS_LEFT_OUT = 5
NEW_ROWS = 10_000


def risk(cell: Cell, method: Method, sample: Sample) -> dict[str, float]:
    """r² = ‖Σ^½(beta - beta0)‖², by either engine."""
    chosen = estimator(method, cell.model, cell.kappa)
    exact = _solve(chosen, sample).params
    if method.engine == "hdrobust":
        return _risk(cell, sample, exact)

    from hdrobust.solvers.statsmodels_engine import solve_with_statsmodels

    params, converged = solve_with_statsmodels(
        sample.X, sample.y, chosen.loss, intercept=chosen.intercept, weights=sample.weights
    )
    distance = float(np.linalg.norm(params - exact) / np.linalg.norm(exact))
    return {**_risk(cell, sample, params), "unconverged": not converged, "distance": distance}


def direction(cell: Cell, method: Method, sample: Sample) -> dict[str, float]:
    """Other norms of the error, and one contrast, scaled so that its limit is N(0, r²)."""
    params = _solve(estimator(method, cell.model, cell.kappa), sample).params
    error = params[-cell.p :] - sample.beta
    contrast = (-1.0) ** np.arange(cell.p)
    root = cell.covariance_root
    whitened = contrast if root is None else np.linalg.solve(root, contrast)
    return {
        **_risk(cell, sample, params),
        "contrast": float(np.sqrt(cell.p) * (contrast @ error) / np.linalg.norm(whitened)),
        **{f"norm({q:g})": float(np.linalg.norm(error, q)) for q in (1, 2, 4, np.inf)},
    }


def residuals(cell: Cell, method: Method, sample: Sample) -> dict[str, float]:
    """The residuals' distribution function, and the fraction that is exactly zero."""
    fitted = _solve(estimator(method, cell.model, cell.kappa), sample)
    return {
        **_risk(cell, sample, fitted.params),
        "zeros": float(np.mean(fitted.resid == 0)),
        **{name: float(np.mean(fitted.resid <= x)) for name, x in RESIDUAL_GRID.items()},
    }


def leave_one_out(cell: Cell, method: Method, sample: Sample) -> dict[str, float]:
    """Refit without each of a few rows: the residual should grow by c λ² w psi(residual).

    `shift` / `pull` estimates c. The first row's two residuals are kept for plotting.
    """
    chosen = estimator(method, cell.model, cell.kappa)
    fitted = _solve(chosen, sample)
    rows = np.arange(min(ROWS_LEFT_OUT, cell.n))
    left_out = np.array([_left_out_residual(chosen, sample, int(row)) for row in rows])
    pull = fitted.psi[rows]
    if sample.radii is not None:
        pull = pull * sample.radii[rows] ** 2
    if sample.weights is not None:
        pull = pull * sample.weights[rows]
    return {
        **_risk(cell, sample, fitted.params),
        "residual": float(fitted.resid[0]),
        "left_out": float(left_out[0]),
        "shift": float((left_out - fitted.resid[rows]) @ pull),
        "pull": float(pull @ pull),
    }


def quantile_coverage(cell: Cell, method: Method, sample: Sample) -> dict[str, float]:
    """The fraction of new responses, with Gaussian predictors, at or below the fitted value."""
    params = _solve(estimator(method, cell.model, cell.kappa), sample).params
    measured = _risk(cell, sample, params)
    rng = sample.rng()
    rows = cell.model.draw_rows(NEW_ROWS, rng)
    noise = rows.get("radii", 1.0) * np.sqrt(measured["r2"]) * rng.standard_normal(NEW_ROWS)
    below = rows["errors"] + noise <= measured.get("fitted_intercept", 0.0)
    return {**measured, "below": float(below.mean())}


def _solve(chosen: Estimator, sample: Sample) -> Solution:
    return solve(
        sample.X,
        sample.y,
        chosen.loss,
        intercept=chosen.intercept,
        weights=sample.weights,
        penalty=chosen.penalty,
    )


def _risk(cell: Cell, sample: Sample, params: Array) -> dict[str, float]:
    error = params[-cell.p :] - sample.beta
    if cell.covariance_root is not None:
        error = error @ cell.covariance_root
    intercept = {"fitted_intercept": float(params[0])} if len(params) > cell.p else {}
    return {"r2": float(error @ error), **intercept}


def _left_out_residual(chosen: Estimator, sample: Sample, row: int) -> float:
    weights = None if sample.weights is None else np.delete(sample.weights, row)
    X, y = np.delete(sample.X, row, axis=0), np.delete(sample.y, row)
    params = _solve(chosen, replace(sample, X=X, y=y, weights=weights)).params
    offset = params[0] if chosen.intercept else 0.0
    return float(sample.y[row] - offset - sample.X[row] @ params[-X.shape[1] :])
