"""The equations of a graph with too many nodes for a dense factor."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree, reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, cg, splu

from hdrobust.arrays import Array

# The preconditioner is the diagonal, then the entries above each threshold. With 6,000 well
# connected firms, their factors take 15 ms at 0.15 and up to 2 s at 0.03.
_THRESHOLDS = (np.inf, 0.15, 0.03, 1e-3, 0.0)
_MAX_CG_STEPS = 100
# In operations for each entry. A map of 6,000 firms takes 16,000, and a random graph 400,000.
CHEAP_FACTORS = 50_000


class SparseSystem:
    """Conjugate gradients, preconditioned by the factors of ever more of the matrix.

    A well connected graph needs only its diagonal, and its factors would be dense. A poorly
    connected one needs its factors, and they are sparse. The heaviest spanning tree is always among
    them (Vaidya's preconditioner), since an interior point method ends with little else.
    """

    def __init__(self, matrix: Any, stage: int | None = None) -> None:
        """`stage` is the place of the threshold that the graph needed under other weights."""
        self.scale = 1 / np.sqrt(matrix.diagonal())
        entries = matrix.tocoo()
        rows, columns = entries.coords
        # An entry is strong if it is much of either of its two diagonal entries.
        self.strength = (
            np.abs(entries.data) * np.maximum(self.scale[rows], self.scale[columns]) ** 2
        )
        entries.data = entries.data * self.scale[rows] * self.scale[columns]
        self.entries, self.matrix, self.stage = entries, entries.tocsr(), stage or 0
        self._is_first = stage is None

    def __getstate__(self) -> dict[str, Any]:
        """SuperLU's factors cannot be pickled, so a copy finds them again."""
        return {name: value for name, value in vars(self).items() if name != "_preconditioner"}

    def solve(self, totals: Array) -> Array:
        target, found = totals * self.scale, None
        while True:
            is_exact = not _THRESHOLDS[self.stage]
            steps = 5 if is_exact else _MAX_CG_STEPS
            found, failed = cg(
                self.matrix, target, found, rtol=1e-13, maxiter=steps, M=self._preconditioner
            )
            if is_exact or not failed:
                return found * self.scale
            is_cheap = self._is_first and self._factor_cost() < CHEAP_FACTORS * self.matrix.nnz
            self.stage = len(_THRESHOLDS) - 1 if is_cheap else self.stage + 1
            del self._preconditioner

    def _factor_cost(self) -> float:
        """A bound on that of the whole matrix: the cost in an order that keeps it in a band."""
        place = np.argsort(reverse_cuthill_mckee(self.matrix, symmetric_mode=True))
        widths = place - np.minimum.reduceat(place[self.matrix.indices], self.matrix.indptr[:-1])
        return float(np.square(widths, dtype=float).sum())

    @cached_property
    def _preconditioner(self) -> LinearOperator | None:
        if not self.stage:
            return None
        (rows, columns), shape = self.entries.coords, self.matrix.shape
        sizes = np.abs(self.entries.data) / (self.scale[rows] * self.scale[columns])
        tree = minimum_spanning_tree(sparse.coo_array((-sizes, (rows, columns)), shape))
        is_strong = self.strength >= _THRESHOLDS[self.stage]
        kept = sparse.csr_array((is_strong, (rows, columns)), shape) + abs(tree + tree.T) > 0
        factors = splu(
            sparse.csc_array(self.matrix * kept),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0.0,
            options={"SymmetricMode": True},
        )
        return LinearOperator(shape, factors.solve, dtype=float)
