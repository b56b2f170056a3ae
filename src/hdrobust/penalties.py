"""Penalties. A fit minimises (1/n) Σ w_i rho(residual_i) + alpha P(beta)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array, require_positive


@dataclass(frozen=True)
class Penalty(ABC):
    """A convex function of the slopes, times `alpha`. The intercept is never penalised."""

    alpha: float

    def __post_init__(self) -> None:
        require_positive("the penalty's alpha", self.alpha)

    @abstractmethod
    def value(self, beta: Array) -> float:
        """alpha P(beta)."""


@dataclass(frozen=True)
class Ridge(Penalty):
    """P(beta) = ‖beta‖² / 2."""

    def value(self, beta: Array) -> float:
        return self.alpha * float(beta @ beta) / 2


@dataclass(frozen=True)
class Lasso(Penalty):
    """P(beta) = ‖beta‖₁ / √p. The √p gives the problem a limit as p grows."""

    def value(self, beta: Array) -> float:
        return self.alpha * float(np.abs(beta).sum() / np.sqrt(len(beta)))
