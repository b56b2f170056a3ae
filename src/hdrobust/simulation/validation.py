"""Refuse a model and a method that do not go together, before anything is drawn."""

from functools import cache

import numpy as np

from hdrobust import laws
from hdrobust.simulation.cells import ROW_LAWS, Model
from hdrobust.simulation.methods import BEST_RIDGE, INTERVAL_MEASURES, Method, fixed_loss
from hdrobust.spelling import AUTO, BEST_HUBER, OPTIMAL, parse_penalty


def check(model: Model, method: Method) -> None:
    _check_model(model)
    if method.loss not in (OPTIMAL, BEST_HUBER, AUTO):
        fixed_loss(method)
    if method.loss == AUTO and (method.measure, method.engine) != ("intervals", "hdrobust"):
        raise ValueError("the loss auto goes with the measure intervals and the engine hdrobust")
    if method.penalty:
        _check_penalised(model, method)
    if method.engine == "statsmodels":
        _check_statsmodels(model, method)


@cache
def _check_model(model: Model) -> None:
    parsed = model.parsed
    if model.joint and any(name in parsed for name in ROW_LAWS):
        raise ValueError("joint replaces radii, weights and scales: give it or them")
    if model.entries and not 0 < laws.variance(parsed["entries"]) < np.inf:
        raise ValueError(f"entries: {model.entries} needs a finite, non-zero variance")
    if model.weights and laws.draw(parsed["weights"], 1000, np.random.default_rng(0)).min() < 0:
        raise ValueError(f"weights: {model.weights} takes negative values")


def _check_penalised(model: Model, method: Method) -> None:
    if method.penalty != BEST_RIDGE:
        parse_penalty(method.penalty)
    if not model.signal:
        raise ValueError("a penalty needs a signal: the law of the entries of √p beta0")
    if model.correlation:
        raise ValueError("the theory of a penalty needs correlation: 0")
    if method.measure in INTERVAL_MEASURES or method.loss == BEST_HUBER:
        raise ValueError("intervals and best_huber are for fits without a penalty")


def _check_statsmodels(model: Model, method: Method) -> None:
    from hdrobust.solvers.statsmodels_engine import supports

    if method.measure not in ("risk", "intervals"):
        raise ValueError("the engine statsmodels goes with the measure risk or intervals")
    weighted = bool(model.weights) or "weights" in model.joint
    fits = method.loss == BEST_HUBER or (
        method.loss != OPTIMAL
        and supports(fixed_loss(method), weighted=weighted, penalised=bool(method.penalty))
    )
    if not fits or (weighted and method.measure == "intervals"):
        raise ValueError(f"the engine statsmodels cannot fit {method.loss} in this model")
