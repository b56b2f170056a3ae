"""Exact L1 and quantile regression.

A cheap float32 iteration (`admm`) guesses which rows the fit passes through. Simplex pivots
(`pivots`) on the rows still in doubt (`sifting`) then reach a vertex, which is returned only once
its optimality is checked in float64 on all rows (`certificate`).
"""

from hdrobust.solvers.quantile.problem import Vertex
from hdrobust.solvers.quantile.solve import solve_quantile

__all__ = ["Vertex", "solve_quantile"]
