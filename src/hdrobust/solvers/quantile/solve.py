"""The solver's stages, in order."""

import numpy as np
from scipy.linalg import solve_triangular

from hdrobust.arrays import Array
from hdrobust.solvers.quantile.admm import guess_solution
from hdrobust.solvers.quantile.conditioning import orthogonalise, sketch_design
from hdrobust.solvers.quantile.sifting import Vertex, find_vertex


def solve_quantile(
    A: Array, y: Array, lower: Array | float, upper: Array | float, start: Vertex | None = None
) -> Vertex:
    """Minimise Σ max(lower_i r_i, upper_i r_i) over b, where r = y − A b and lower < 0 < upper.

    `start` is the solution of a nearby problem with the same A. Raises `LinAlgError` if the
    columns of A are numerically dependent, and `ConvergenceError` if no vertex can be certified.
    """
    A = np.ascontiguousarray(A, dtype=float)
    y = np.array(y, dtype=float)
    lower, upper = np.full(len(y), lower, dtype=float), np.full(len(y), upper, dtype=float)
    resid = y if start is None else y - A @ start.coef
    dual = np.zeros(len(y)) if start is None else start.dual

    triangle = None
    sketch = sketch_design(A)
    if not sketch.well_conditioned:
        A, triangle = orthogonalise(A, sketch)
        sketch = sketch_design(A)
    guess = guess_solution(A, sketch, resid, dual, lower, upper)
    scales = sketch.scales
    del sketch
    vertex = find_vertex(A, y, lower, upper, guess, scales)
    if triangle is None:
        return vertex
    return vertex._replace(coef=solve_triangular(triangle, vertex.coef, check_finite=False))
