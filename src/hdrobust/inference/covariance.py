"""What every covariance offers, and the one for errors that share a law."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.noise import Noise
from hdrobust.inference.spread import Spread


class Covariance(ABC):
    """A contrast c is given by its direction c · geometry.factor, one direction a row."""

    geometry: Geometry

    @abstractmethod
    def variances(self, directions: Array) -> tuple[Array, Array]:
        """The variance of each, and one over the degrees of freedom that are its own."""

    @abstractmethod
    def matrix(self, directions: Array) -> Array:
        """Their covariance matrix."""

    def definite(self, directions: Array) -> Array:
        """The same, but with no negative eigenvalue, for the directions of all the coefficients."""
        return self.matrix(directions)

    def shared_noise(self, noise: Noise) -> float:
        """One over the degrees of freedom of the error that all the variances share."""
        return 1 / noise.df

    def unseen(self, directions: Array) -> np.ndarray:
        """Which of them rest on one cluster."""
        return np.zeros(len(directions), dtype=bool)


@dataclass(frozen=True)
class IdenticalErrors(Covariance):
    """The errors share one law, but for a size that may follow their weights."""

    geometry: Geometry
    noise: Noise
    spread: Spread

    def variances(self, directions: Array) -> tuple[Array, Array]:
        return np.einsum("ij,ij->i", self._times(directions), directions), np.zeros(len(directions))

    def matrix(self, directions: Array) -> Array:
        return self._times(directions) @ directions.T

    def _times(self, directions: Array) -> Array:
        return np.dot(directions, self._meat)

    @cached_property
    def _meat(self) -> Array | float:
        geometry, noise = self.geometry, self.noise
        if not noise.scale > 0:
            return noise.scale
        seen, leverage = geometry.informative, geometry.leverage
        shares = geometry.weights * self.spread.sizes**2
        if noise.equation is None:  # least squares has its classical, exact estimate
            squares = (geometry.weights * (noise.loo_resid * (1 - leverage)) ** 2)[seen]
            variance = squares.sum() / (shares @ (1 - leverage))
        else:
            expected = (1 - leverage) * shares + leverage * geometry.pooled(shares)
            variance = noise.scale**2 / np.average(expected[seen], weights=leverage[seen])
        return variance * (geometry.gram(shares) if self.spread.terms else 1.0)
