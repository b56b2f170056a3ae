"""Exact fits of data. docs/solvers.md describes the methods."""

from hdrobust.solvers.design import column_scales
from hdrobust.solvers.effects.projection import Projection
from hdrobust.solvers.effects.within import AbsorbedColumnsError
from hdrobust.solvers.linalg import row_blocks, triangle_of, typical_size
from hdrobust.solvers.solution import Solution
from hdrobust.solvers.solving import solve, solve_quantiles

__all__ = [
    "AbsorbedColumnsError",
    "Projection",
    "Solution",
    "column_scales",
    "row_blocks",
    "solve",
    "solve_quantiles",
    "triangle_of",
    "typical_size",
]
