"""Factors as a matrix of dummy columns that is never formed."""

from collections.abc import Sequence

import numpy as np

from hdrobust.arrays import Array


class Factors:
    """D = [D₁, D₂, ...], with a column for each level and the largest factor first.

    `codes` has each row's level in each factor, counted from 0. A level may have no rows.
    """

    def __init__(self, codes: Sequence[np.ndarray], sizes: Sequence[int] | None = None) -> None:
        counts = [int(each.max()) + 1 for each in codes] if sizes is None else sizes
        self._order = sorted(range(len(codes)), key=lambda k: -counts[k])
        self.codes = [np.ascontiguousarray(codes[k], np.intp) for k in self._order]
        self.sizes = [counts[k] for k in self._order]
        ends = np.cumsum(self.sizes).tolist()
        self.spans = [slice(end - size, end) for end, size in zip(ends, self.sizes, strict=True)]
        self.shape = len(codes[0]), ends[-1]

    def totals(self, rows: Array) -> Array:
        """D'rows: the sum within each level."""
        pairs = zip(self.codes, self.sizes, strict=True)
        return np.concatenate([np.bincount(codes, rows, size) for codes, size in pairs])

    def expand(self, effects: Array, rows: slice = slice(None)) -> Array:
        """D effects: the sum of each row's effects, for each set of them along the first axis."""
        sums = effects.take(self.codes[0][rows], axis=-1)
        for codes, span in zip(self.codes[1:], self.spans[1:], strict=True):
            sums += effects[..., span].take(codes[rows], axis=-1)
        return sums

    def split(self, effects: Array) -> list[Array]:
        """An array for each factor, in the order in which they were given."""
        return [effects[self.spans[k]] for k in np.argsort(self._order)]

    def join(self, effects: Sequence[Array]) -> Array:
        return np.concatenate([effects[k] for k in self._order])

    def centre(self, effects: Array, weights: Array | None) -> tuple[Array, ...]:
        """`split`, with a mean of zero in every factor but the first.

        A level without weight gets its factor's mean.
        """
        totals = self.split(self.totals(np.ones(self.shape[0]) if weights is None else weights))
        centred, level = [], 0.0
        for total, part in zip(totals, self.split(effects), strict=True):
            mean = total @ part / total.sum()
            centred.append((part - mean) * (total > 0))
            level += mean
        return centred[0] + level, *centred[1:]

    def take(self, rows: np.ndarray) -> "Factors":
        return self.like([self.codes[k][rows] for k in np.argsort(self._order)])

    def like(self, codes: Sequence[np.ndarray]) -> "Factors":
        """Other rows of the same factors."""
        return Factors(codes, [self.sizes[k] for k in np.argsort(self._order)])
