"""The interface of a loss."""

from abc import ABC, abstractmethod

from numpy.typing import ArrayLike

from hdrobust.arrays import Array


class Loss(ABC):
    """A convex function of the residual. Every method works elementwise on arrays."""

    @property
    def kinks(self) -> tuple[float, ...]:
        """The points at which psi is not smooth."""
        return ()

    @abstractmethod
    def rho(self, x: ArrayLike) -> Array:
        """The loss."""

    @abstractmethod
    def psi(self, x: ArrayLike) -> Array:
        """The derivative of rho, or a subgradient at a corner."""

    @abstractmethod
    def psi_deriv(self, x: ArrayLike) -> Array:
        """The derivative of psi, where it has one."""

    @abstractmethod
    def prox(self, x: ArrayLike, t: ArrayLike) -> Array:
        """The minimiser over y of rho(y) + (x - y)² / (2t)."""
