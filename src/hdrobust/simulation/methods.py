"""What is done with a draw: which estimator is fitted, by which engine, and what is measured."""

import runpy
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from hdrobust import laws
from hdrobust.losses import L1, L2, Huber, Loss
from hdrobust.penalties import Penalty, Ridge
from hdrobust.simulation.cells import Model
from hdrobust.spelling import BEST_HUBER, OPTIMAL, parse_loss, parse_penalty

if TYPE_CHECKING:
    from hdrobust.theory import Limit

BEST_RIDGE = "best_ridge"  # the ridge penalty of least limiting risk

FIT_MEASURES = ("risk", "direction", "residuals", "leave_one_out", "quantile_coverage")
RESAMPLING = ("pairs_bootstrap", "residual_bootstrap", "jackknife")
INTERVAL_MEASURES = ("intervals", *RESAMPLING)


@dataclass(frozen=True)
class Method:
    """An estimator as spelled in the config, its engine, and what is measured of its fit."""

    loss: str
    penalty: str = ""
    intercept: bool = False
    engine: str = "hdrobust"
    measure: str = "risk"
    source: str = ""  # for a loss of one's own, the Python file that defines `loss`

    @property
    def is_tuned(self) -> bool:
        """Whether the theory chooses the loss or the penalty."""
        return self.loss in (OPTIMAL, BEST_HUBER) or self.penalty == BEST_RIDGE

    @property
    def is_slow(self) -> bool:
        """Whether a replicate costs as much as hundreds of our own fits."""
        return self.engine == "statsmodels" or self.measure in RESAMPLING


@dataclass(frozen=True)
class Estimator:
    loss: Loss
    penalty: Penalty | None
    intercept: bool


@cache
def estimator(method: Method, model: Model, kappa: float) -> Estimator:
    """The estimator that a method stands for, in this model and at this kappa."""
    spelled = method.penalty not in ("", BEST_RIDGE)
    penalty = parse_penalty(method.penalty) if spelled else None
    if method.loss == OPTIMAL:
        from hdrobust.theory import optimal_loss

        norm2 = _signal_norm2(model) if method.penalty == BEST_RIDGE else None
        best = optimal_loss(model.parsed["errors"], kappa, signal_norm2=norm2)
        return Estimator(best, penalty or best.penalty, method.intercept)
    if method.loss == BEST_HUBER:
        loss = _best_huber(model, kappa, method.intercept)
    else:
        loss = fixed_loss(method)
    if method.penalty == BEST_RIDGE:
        penalty = _best_ridge(loss, model, kappa, method.intercept)
    return Estimator(loss, penalty, method.intercept)


@cache
def fixed_loss(method: Method) -> Loss:
    """The loss of a method that spells it out, or that names a file."""
    if not method.source:
        return parse_loss(method.loss)
    loss = runpy.run_path(method.source).get("loss")
    if not isinstance(loss, Loss):
        raise ValueError(f"{method.source} must set `loss` to a loss, such as hd.CustomLoss(rho)")
    return loss


def limit(chosen: Estimator, model: Model, kappa: float) -> "Limit":
    """The theory's prediction for an estimator in a model."""
    from hdrobust.theory import risk

    return risk(
        chosen.loss,
        model.parsed["errors"],
        kappa,
        intercept=chosen.intercept,
        penalty=chosen.penalty,
        signal=model.parsed.get("signal") if chosen.penalty else None,
        **_row_laws(model),
    )


def _row_laws(model: Model) -> dict[str, Any]:
    others = ("errors", "entries", "signal")
    return {name: law for name, law in model.parsed.items() if name not in others}


def _signal_norm2(model: Model) -> float:
    signal = model.parsed["signal"]
    return float(laws.variance(signal) + signal.mean() ** 2)


def _best_huber(model: Model, kappa: float, intercept: bool) -> Loss:
    from hdrobust.theory import best_huber

    k = best_huber(model.parsed["errors"], kappa, intercept=intercept, **_row_laws(model)).k
    return L2() if np.isinf(k) else L1() if k == 0 else Huber(k)


def _best_ridge(loss: Loss, model: Model, kappa: float, intercept: bool) -> Ridge:
    from scipy.optimize import minimize_scalar

    def r2(log_alpha: float) -> float:
        return float(limit(Estimator(loss, Ridge(np.exp(log_alpha)), intercept), model, kappa).r2)

    guess = np.log(kappa / _signal_norm2(model))
    best = minimize_scalar(r2, bracket=(guess - 0.5, guess + 0.5), options={"xtol": 1e-3})
    return Ridge(float(np.exp(best.x)))
