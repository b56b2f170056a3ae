"""A scaled float32 copy of the design, and a change of coordinates for ill-conditioned ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from hdrobust.arrays import Array
from hdrobust.solvers.quantile.compiled import compiled

Single = NDArray[np.float32]

# Limits on reciprocal condition numbers: for float32 to be of use, and for full rank in float64.
SINGLE_RCOND = 1e-3
RANK_RCOND = 1e-12


class Scales(NamedTuple):
    """A / rows[:, None] / columns has rows of length one."""

    rows: Array
    columns: Array


class Sketch(NamedTuple):
    """The scaled design in float32, and the lower Cholesky factor of its Gram matrix."""

    design: Single
    factor: Single
    scales: Scales
    well_conditioned: bool


def sketch_design(A: Array) -> Sketch:
    design = np.empty(A.shape, np.float32)
    scales = Scales(np.empty(A.shape[0]), np.zeros(A.shape[1]))
    _equilibrate(A, design, *scales)
    gram = blas.ssyrk(1.0, design.T, lower=1)
    factor, failed = lapack.spotrf(gram, lower=1, overwrite_a=1, clean=0)
    usable = not failed and _smallest_singular_value(factor) > SINGLE_RCOND
    return Sketch(design, factor, scales, usable)


def orthogonalise(A: Array, sketch: Sketch) -> tuple[Array, Array]:
    """Return a well-conditioned Q and an upper triangular R with A = Q R."""
    rows, columns = sketch.scales
    scaled = np.divide(A, rows[:, None], order="F")
    scaled /= columns
    p = A.shape[1]
    triangle = np.triu(lapack.dgeqrf(scaled, lwork=64 * p, overwrite_a=1)[0][:p])
    del scaled
    lengths = np.linalg.norm(triangle, axis=0)
    if not (lengths.all() and lapack.dtrcon(triangle / lengths)[0] > RANK_RCOND):
        raise np.linalg.LinAlgError("the columns of the design are linearly dependent")
    triangle *= columns
    # Solving row by row keeps small rows accurate and repeated rows equal.
    return blas.dtrsm(1.0, triangle, A.T, trans_a=1).T, triangle


def _smallest_singular_value(factor: Single) -> float:
    """Estimate it by inverse iteration, relative to the first column's length."""
    probe = np.cos(np.arange(len(factor), dtype=np.float32) ** 2)
    for _ in range(2):
        probe /= blas.snrm2(probe)
        solve_gram(factor.T, probe)
        growth = blas.snrm2(probe)
        if not 0 < growth < np.inf:
            return 0.0
    return float(growth**-0.5 / factor.diagonal().max())


@compiled
def solve_gram(upper: Single, x: Single) -> None:
    """Overwrite x with (U'U)⁻¹ x."""
    p = len(x)
    for j in range(p):
        x[j] /= upper[j, j]
        row, rest, known = upper[j, j + 1 :], x[j + 1 :], x[j]
        for k in range(len(rest)):
            rest[k] -= known * row[k]
    for j in range(p - 1, -1, -1):
        row, rest, total = upper[j, j + 1 :], x[j + 1 :], np.float32(0)
        for k in range(len(rest)):
            total += row[k] * rest[k]
        x[j] = (x[j] - total) / upper[j, j]


@compiled
def _equilibrate(A: Array, design: Single, rows: Array, columns: Array) -> None:
    n, p = A.shape
    for i in range(n):
        for j in range(p):
            columns[j] += abs(A[i, j])
    inverse = np.empty(p)
    for j in range(p):
        columns[j] = columns[j] / n if columns[j] > 0 else 1.0
        inverse[j] = 1 / columns[j]
    for i in range(n):
        squares = 0.0
        for j in range(p):
            squares += (A[i, j] * inverse[j]) ** 2
        rows[i] = np.sqrt(squares) if squares > 0 else 1.0
        shrink = 1 / rows[i]
        for j in range(p):
            design[i, j] = A[i, j] * inverse[j] * shrink
