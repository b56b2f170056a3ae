"""Solve the theory for an experiment: its quantities along kappa, and its curves at each cell."""

import json
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hdrobust.losses import L1, L2, Huber, PiecewiseLinear
from hdrobust.simulation.measures import RESIDUAL_GRID
from hdrobust.simulation.methods import Estimator, estimator, limit
from hdrobust.spelling import AUTO, BEST_HUBER
from hdrobust.theory import Limit
from workflow.scripts.series import Series
from workflow.scripts.tables import SERIES, write_table

CURVE_POINTS = 24
X = np.linspace(-6, 6, 241)


def quantities(chosen: Estimator, solved: Limit, measure: str) -> dict[str, float]:
    found = {"r2": solved.r2, "c": solved.c}
    if chosen.intercept:
        found["fitted_intercept"] = solved.intercept
    if isinstance(chosen.loss, Huber):
        found["threshold"] = chosen.loss.k
    elif isinstance(chosen.loss, L1 | L2):
        found["threshold"] = 0.0 if isinstance(chosen.loss, L1) else np.inf
    if measure == "direction":
        found["contrast"] = 0.0
    if measure == "residuals":
        found |= dict(
            zip(RESIDUAL_GRID, solved.residual_cdf(list(RESIDUAL_GRID.values())), strict=True)
        )
        if isinstance(chosen.loss, PiecewiseLinear):
            found["zeros"] = float(solved.residual_cdf(0.0) - solved.residual_cdf(-1e-12))
    if measure == "quantile_coverage":
        found["below"] = float(solved.prediction_error_cdf(0.0))
        if isinstance(chosen.loss, PiecewiseLinear):
            found["nominal"] = chosen.loss.level
    return found


def curves(chosen: Estimator, solved: Limit, series: Series) -> dict[str, Any]:
    """Functions of x. The loss is scaled by c, which makes losses comparable."""
    found = {"x": X, "rho": solved.c * chosen.loss.rho(X), "psi": solved.c * chosen.loss.psi(X)}
    if series.method.measure == "residuals":
        found["cdf"] = solved.residual_cdf(X)
        errors = series.model.parsed["errors"]
        found["error_cdf"] = errors.cdf(X) if hasattr(errors, "cdf") else np.nan
    return found


def main(spec: str, theory_path: str, curves_path: str) -> None:
    rows, functions = [], [pd.DataFrame(columns=[*SERIES, "kappa"])]
    for series in map(Series.from_dict, json.loads(spec)):
        method = series.method
        if method.loss == AUTO:  # The choice from the data aims at the best threshold.
            method = replace(method, loss=BEST_HUBER)
        simulated = {cell.kappa for cell, _ in series.cells()}
        # The curves bend most at small kappa, so the points are closest there.
        between = np.linspace((min(simulated) / 5) ** 0.5, max(simulated) ** 0.5, CURVE_POINTS) ** 2
        for kappa in sorted(simulated.union(between[:-1] if len(simulated) > 1 else [])):
            chosen = estimator(method, series.model, kappa)
            solved = limit(chosen, series.model, kappa)
            about = {**series.columns, "kappa": kappa}
            found = quantities(chosen, solved, series.method.measure)
            rows += [{**about, "quantity": name, "predicted": found[name]} for name in found]
            if kappa in simulated and np.isfinite(solved.r2):
                functions.append(pd.DataFrame(about | curves(chosen, solved, series)))
    write_table(
        pd.DataFrame(rows, columns=[*SERIES, "kappa", "quantity", "predicted"]), theory_path
    )
    write_table(pd.concat(functions), curves_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
