"""The leverages of a penalised fit, at any curvature of the loss."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas, eigh, lapack

from hdrobust.arrays import Array
from hdrobust.inference.regression import Regression
from hdrobust.penalties import Penalty

_NEGLIGIBLE = 1e-7  # a derivative of the penalty's prox this near to 0 or 1 is taken to be so


@dataclass(frozen=True)
class Spectrum:
    """The leverages at any curvature c: `free` + `squares` · λc / (1 + λc), for eigenvalues λ."""

    free: Array
    squares: Array
    eigenvalues: Array

    def leverage(self, curvature: float) -> Array:
        kept = self.eigenvalues * curvature
        return self.free + self.squares @ (kept / (1 + kept))

    def stiffened(self, factor: float) -> "Spectrum":
        """The spectrum under a penalty whose curvature is `factor` times as large."""
        return replace(self, eigenvalues=self.eigenvalues / factor)


def stiffness_of(regression: Regression, penalty: Penalty, slopes: Array, psi: Array) -> Array:
    """The second derivative of n alpha P in each slope, which is infinite at a corner."""
    X, weights = regression.X, regression.weights
    n, p = X.shape
    if not p:
        return slopes
    forces = psi if weights is None else weights * psi
    b, subgradient = np.sqrt(p) * slopes, np.sqrt(p) * (forces @ X) / (n * penalty.strength)
    t = (np.abs(b).max() / (np.abs(subgradient).max() or 1.0)) or 1.0
    kept = penalty.prox_deriv(b + t * subgradient, t)
    stiffness = n * penalty.strength * (1 / np.maximum(kept, _NEGLIGIBLE) - 1) / t
    return np.where(kept < _NEGLIGIBLE, np.inf, np.where(kept > 1 - _NEGLIGIBLE, 0.0, stiffness))


def decompose(regression: Regression, stiffness: Array) -> Spectrum:
    """The spectrum of the columns that the penalty bends."""
    free, A = _whitened(regression, stiffness)
    if not A.size:
        return Spectrum(free, A, np.zeros(0))
    is_wide = A.shape[1] > len(A)
    eigenvalues, vectors = eigh(A @ A.T if is_wide else A.T @ A, driver="evd", check_finite=False)
    kept = eigenvalues > 1e-13 * eigenvalues[-1]
    eigenvalues, vectors = eigenvalues[kept], vectors[:, kept]
    return Spectrum(free, vectors**2 if is_wide else (A @ vectors) ** 2 / eigenvalues, eigenvalues)


def at_unit_curvature(regression: Regression, stiffness: Array) -> Spectrum:
    """The leverages of least squares alone, which cost a third of a spectrum."""
    free, A = _whitened(regression, stiffness)
    if A.size:
        is_wide = A.shape[1] > len(A)
        gram = A @ A.T if is_wide else A.T @ A
        np.einsum("ii->i", gram)[:] += max(1.0, 1e-13 * gram.trace())
        inverse = lapack.dtrtri(lapack.dpotrf(gram.T, overwrite_a=True)[0], overwrite_c=True)[0]
        basis = inverse if is_wide else blas.dtrmm(1.0, inverse, A, side=1, overwrite_b=True)
        squares = np.einsum("ij,ij->i", basis, basis)
        free += 1 - squares if is_wide else squares
    return Spectrum(free, A[:, :0], np.zeros(0))


def _whitened(regression: Regression, stiffness: Array) -> tuple[Array, Array]:
    """The leverages of the columns that the penalty leaves free, and what those leave of the rest.

    The rest are scaled so that the penalty's curvature is 1. Slopes held at a corner drop out.
    """
    X, weights = regression.X, regression.weights
    moving = np.isfinite(stiffness)
    A = X.compress(moving, axis=1)
    stiffness, root_w = stiffness[moving], np.ones(len(X))
    if weights is not None:
        A, root_w = A[weights > 0], np.sqrt(weights[weights > 0])
        A *= root_w[:, None]
    free = np.zeros(len(A))
    if regression.intercept:
        ones = root_w / np.linalg.norm(root_w)
        A -= ones @ A / np.sqrt(len(A)) if weights is None else np.outer(ones, ones @ A)
        free += ones**2
    if not stiffness.all():
        basis = _orthonormal(A[:, stiffness == 0])
        free += np.einsum("ij,ij->i", basis, basis)
        A = A[:, stiffness > 0]
        A -= basis @ (basis.T @ A)
    A /= np.sqrt(stiffness[stiffness > 0])
    return free, A


def _orthonormal(A: Array) -> Array:
    """A basis for the columns, which may be dependent, as when a lasso keeps two equal ones."""
    gram = A.T @ A
    lengths = np.sqrt(gram.diagonal()) + 1e-150
    triangle, order, rank, _ = lapack.dpstrf(gram / np.outer(lengths, lengths), tol=1e-12)
    kept = order[:rank] - 1
    return blas.dtrsm(
        1.0, triangle[:rank, :rank] * lengths[kept], A[:, kept], side=1, overwrite_b=1
    )
