"""Exact fits of data. `solve` is the one entry; docs/solvers.md describes the methods."""

from hdrobust.solvers.solution import Solution
from hdrobust.solvers.solving import solve

__all__ = ["Solution", "solve"]
