"""Each cluster's rows of an orthonormal basis, stacked with others for batched linear algebra.

With B for those rows, G = B'B has the eigenvalues of the cluster's hat matrix. All that CR2 needs
of B is G, so a cluster is kept as any rows C for which C'C = G.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array

# Below this leverage of a cluster, (I - G)^-½ is I + G/2 to within 4e-5.
_LOW_LEVERAGE = 0.01
_STACK_ENTRIES = 1 << 15
HIDDEN = 1e-8  # of a direction's variance, left in the residuals of its own cluster


@dataclass(frozen=True)
class Block:
    """`rows` has the C of each of the clusters in `members`.

    Unless the leverage is low, C's rows are orthogonal, and `stretch` has the eigenvalue of
    (I - G)^-½ for each. It is 0 in a direction that the cluster fits alone.
    """

    members: np.ndarray
    rows: Array
    stretch: Array

    @classmethod
    def of(cls, members: np.ndarray, rows: Array) -> Iterator["Block"]:
        """The clusters of low leverage, and then the others."""
        high = np.einsum("gkq,gkq->g", rows, rows) > _LOW_LEVERAGE
        if not high.all():
            low = rows[~high] if high.any() else rows
            yield cls(members[~high], low, np.broadcast_to(1.0, low.shape[:2]))
        if not high.any():
            return
        rows = np.ascontiguousarray(rows[high])
        is_tall = rows.shape[1] > rows.shape[2]
        values, vectors = np.linalg.eigh(rows.mT @ rows if is_tall else rows @ rows.mT)
        rows = np.sqrt(np.abs(values))[..., None] * vectors.mT if is_tall else vectors.mT @ rows
        yield cls(members[high], rows, np.where(values < 1 - HIDDEN, 1 - values, np.inf) ** -0.5)

    def times(self, vectors: Array, scales: Array | float = 1.0) -> Array:
        """C' diag(scales) C v, for each cluster's own vector."""
        along = np.einsum("gkq,gq->gk", self.rows, vectors)
        return np.einsum("gkq,gk->gq", self.rows, scales * along)

    def adjust(self, vectors: Array) -> Array:
        """(I - G)^-½ v, which is CR2's adjustment."""
        scales = np.where(self.stretch > 0, self.stretch**2 / (1 + self.stretch), -1.0)
        return vectors + self.times(vectors, scales)

    def alone(self) -> Array:
        """The directions that one cluster fits alone, one a row."""
        return self.rows[self.stretch == 0]

    def around(self, matrix: Array) -> Array:
        """The sum of K matrix K over the clusters, where K = (I - G)^-½ G."""
        rows, (_, k, q) = np.ascontiguousarray(self.rows), self.rows.shape
        stretched, left = rows * self.stretch[..., None], _each_times(rows, matrix)
        right = (left @ rows.mT) @ stretched if k < q else left @ (rows.mT @ stretched)
        return stretched.reshape(-1, q).T @ right.reshape(-1, q)

    def squares(self, directions: Array) -> tuple[Array, Array]:
        """d'G d, and d'G (I - G)⁻¹ d, with a row for each cluster and a column for each d."""
        along = _each_times(self.rows[..., : directions.shape[1]], directions.T)
        plain = np.einsum("gkd,gkd->gd", along, along)
        if np.all(self.stretch == 1):
            return plain, plain
        along *= self.stretch[..., None]
        return plain, np.einsum("gkd,gkd->gd", along, along)


def stacks(codes: np.ndarray, width: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some clusters of one size, and the rows of each: as many as keep the work in the cache."""
    sizes, order = np.bincount(codes), np.argsort(codes)
    starts, by_size = np.cumsum(sizes) - sizes, np.argsort(sizes)
    for alike in np.split(by_size, 1 + np.flatnonzero(np.diff(sizes[by_size]))):
        size = sizes[alike[0]]
        count = max(max(_STACK_ENTRIES // width, width) // size, 1)
        for members in np.split(alike, range(count, len(alike), count)):
            yield members, order[starts[members, None] + np.arange(size)]


def gather(basis: Array, rows: np.ndarray) -> Array:
    """basis[rows], in a third of the time, since it keeps the basis's order in memory."""
    if basis.flags.f_contiguous:
        return np.moveaxis(basis.T.take(rows, axis=1), 0, 2)
    return basis.take(rows, axis=0)


def _each_times(rows: Array, matrix: Array) -> Array:
    """One large product, where `@` would make one for each cluster."""
    return (rows.reshape(-1, rows.shape[2]) @ matrix).reshape(*rows.shape[:2], -1)
