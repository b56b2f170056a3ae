"""The normal equations of the other factors, once the largest has been eliminated.

With S for their dummies and D₁ for the largest's, the matrix is S'WS − S'WD₁ (D₁'WD₁)⁻¹ D₁'WS. For
workers and firms it is the Laplacian of the graph in which workers' moves join the firms.
"""

from functools import reduce
from itertools import combinations
from operator import add
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import connected_components

from hdrobust.arrays import Array
from hdrobust.solvers.effects.factors import Factors
from hdrobust.solvers.effects.sparse_system import SparseSystem
from hdrobust.solvers.linalg import Cholesky, definite_factor, row_blocks

# The most levels for which a dense matrix serves each solve, and the rank and the leverages.
MAX_DENSE, MAX_EXACT = 1000, 3000
_RANK_TOLERANCE = 1e-10
# It keeps the matrix definite under rounding, and where a dependence of three factors was missed.
_RIDGE = 1e-14


class Schur:
    """`kept` lists independent levels; the others' effects are held at zero.

    `shares` has the part of each first level's weight that falls in each of the other levels.
    """

    def __init__(
        self, factors: Factors, weights: Array, inverse: Array, earlier: "Schur | None" = None
    ) -> None:
        self.factors = factors
        first, self.size = factors.sizes[0], factors.shape[1] - factors.sizes[0]
        self.spans = [slice(span.start - first, span.stop - first) for span in factors.spans[1:]]
        self.is_dense, self.is_exact = self.size <= MAX_DENSE, self.size <= MAX_EXACT
        self.shares, matrix = self._reduce(weights, inverse)
        self.kept: np.ndarray = earlier.kept if earlier else self._independent(matrix, weights)
        if len(self.kept):
            self._matrix = matrix[self.kept][:, self.kept]
            self._system: Cholesky | SparseSystem = (
                definite_factor(_dense(self._matrix))
                if self.is_dense
                else SparseSystem(self._matrix, earlier.stage if earlier else None)
            )

    @property
    def stage(self) -> int:
        """How strong a preconditioner this graph has needed, as it will under other weights."""
        return self._system.stage if isinstance(self._system, SparseSystem) else 0

    def solve(self, totals: Array) -> Array:
        effects = np.zeros(self.size)
        if len(self.kept):
            effects[self.kept] = self._system.solve(totals[self.kept])
        return effects

    def variances(self, weights: Array, scales: Array) -> Array:
        """s'K s for each row, where K is the dense inverse and s the dummies less their means.

        `scales` has one over the total weight of each first level.
        """
        first, levels = self.factors.codes[0], self._levels()
        if not len(self.kept):
            return np.zeros(len(first))
        inverse = np.zeros((self.size, self.size))
        lower = np.tril(lapack.dpotri(definite_factor(_dense(self._matrix)).lower, lower=1)[0])
        inverse[np.ix_(self.kept, self.kept)] = lower + np.tril(lower, -1).T
        own = sum((inverse[a, b] for a in levels for b in levels), np.zeros(len(first)))
        crossed = sum(self._with_means(inverse, each) for each in levels)
        of_means = np.bincount(first, weights * crossed, len(scales)) * scales
        return np.maximum(own - 2 * crossed + of_means[first], 0.0)

    def _with_means(self, inverse: Array, levels: np.ndarray) -> Array:
        """For each row, K's row at its level times the mean dummies of its first level."""
        first = self.factors.codes[0]
        if not sparse.issparse(self.shares):
            return (self.shares @ inverse)[first, levels]
        products = np.empty(len(first))
        for rows in row_blocks(len(first), 1):
            means = self.shares[first[rows]].tocoo()
            row, level = means.coords
            terms = means.data * inverse[levels[rows][row], level]
            products[rows] = np.bincount(row, terms, means.shape[0])
        return products

    def _levels(self) -> list[np.ndarray]:
        pairs = zip(self.factors.codes[1:], self.spans, strict=True)
        return [codes + span.start for codes, span in pairs]

    def _reduce(self, weights: Array, inverse: Array) -> tuple[Any, Any]:
        first, levels = self.factors.codes[0], self._levels()
        dense = self.is_dense and len(inverse) * self.size <= 4 * len(first)
        cross: Any = reduce(
            add, (_table(first, each, weights, (len(inverse), self.size), dense) for each in levels)
        )
        if dense:
            shares = cross * inverse[:, None]
        else:
            shares = cross.copy()
            shares.data *= np.repeat(inverse, np.diff(cross.indptr))
        matrix = -(cross.T @ shares)
        for a, b in combinations(levels, 2):
            pairs = _table(a, b, weights, matrix.shape, dense)
            matrix = matrix + pairs + pairs.T
        # Each row sums to zero within its own factor. That gives the diagonal without the
        # cancellation that its formula suffers when the weights differ greatly.
        if dense:
            np.fill_diagonal(matrix, 0.0)
            np.fill_diagonal(matrix, (1 + _RIDGE) * self._diagonal(matrix))
            return shares, matrix
        matrix = (matrix - sparse.diags_array(matrix.diagonal())).tocsr()
        return shares, matrix + sparse.diags_array((1 + _RIDGE) * self._diagonal(matrix))

    def _diagonal(self, off_diagonal: Any) -> Array:
        return -np.concatenate([off_diagonal[span, span].sum(axis=1) for span in self.spans])

    def _independent(self, matrix: Any, weights: Array) -> np.ndarray:
        used = weights > 0
        if not self.is_exact or (len(self.spans) == 1 and not self.is_dense):
            return np.flatnonzero(~np.concatenate(_references(self.factors, used)))
        if np.ptp(weights[used]) > 0:  # The rank depends only on which rows count.
            counts = np.bincount(self.factors.codes[0], used, self.factors.sizes[0])
            matrix = self._reduce(used.astype(float), 1 / np.maximum(counts, 1))[1]
        root = np.sqrt(np.maximum(matrix.diagonal(), 1e-300))
        _, order, rank, _ = lapack.dpstrf(
            _dense(matrix) / root / root[:, None], tol=_RANK_TOLERANCE
        )
        return np.sort(order[:rank] - 1)


def _dense(matrix: Any) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _table(
    a: np.ndarray, b: np.ndarray, weights: Array, shape: tuple[int, int], dense: bool
) -> Any:
    """The total weight of each pair of levels."""
    if dense:
        return np.bincount(a * shape[1] + b, weights, shape[0] * shape[1]).reshape(shape)
    return sparse.csr_array((weights, (a, b)), shape)


def _references(factors: Factors, used: np.ndarray) -> list[np.ndarray]:
    """For each factor but the first, a mask of levels that depend on the rest.

    One level does in each connected set that the factor forms with a larger one. With two factors
    that is every dependence. With more, one that involves three of them at once is missed.
    """
    masks = []
    for k, size in enumerate(factors.sizes[1:], 1):
        choices = []
        for codes, more in zip(factors.codes[:k], factors.sizes, strict=False):
            edges = factors.codes[k][used], size + codes[used]
            graph = sparse.csr_array((np.ones(len(edges[0])), edges), (size + more, size + more))
            labels = connected_components(graph, directed=False)[1][:size]
            choices.append(np.unique(labels, return_index=True)[1])
        masks.append(np.isin(np.arange(size), max(choices, key=len)))
    return masks
