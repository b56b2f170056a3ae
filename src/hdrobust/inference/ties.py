"""Rows that share a response, or that lie exactly on one plane."""

from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.ranks import ranked

SLACK = 100  # residuals count as equal within this many times `Regression.rounding`
_ZERO_SHARE = 0.05


def tied_share(y: Array) -> float:
    """The share of the rows that repeat the commonest response. It is 1 if zeros are inflated."""
    if inflated_zeros(y).any():
        return 1.0
    y = np.sort(y)
    ends = np.flatnonzero(np.concatenate([[True], y[1:] != y[:-1], [True]]))
    return float(np.diff(ends).max() - 1) / len(y)


def inflated_zeros(y: Array) -> np.ndarray:
    """The zeros of a response that has one sign, if they are a twentieth of its rows."""
    zeros = y == 0
    many = np.count_nonzero(zeros) > max(_ZERO_SHARE * len(y), 2)
    return zeros & (many and (y.min() == 0 or y.max() == 0))


@dataclass(frozen=True)
class Ties:
    """A majority of rows that share one response, or lie on one plane."""

    rows: np.ndarray
    distances: Array  # of the other rows

    @classmethod
    def find(cls, values: Array, rounding: float = 0.0, forced: int = 0) -> "Ties | None":
        """Among responses or residuals, of which `forced` would be equal in any case."""
        offsets = values - ranked(values, len(values) // 2)
        rows = np.abs(offsets) <= rounding
        if 2 * (np.count_nonzero(rows) - forced) < len(rows) - forced:
            return None
        return cls(rows, np.abs(offsets[~rows]))

    def is_exact_relation(self, y: Array) -> bool:
        """Whether the other rows are few, and all further from the plane than its whole range.

        Otherwise they may be the rare values of a count, or of a zero-inflated error.
        """
        if not len(self.distances):
            return True
        reach = np.ptp(y[self.rows]) or 10 * abs(y[self.rows][0])
        return bool(3 * len(self.distances) <= len(y) and 0 < 1.001 * reach < self.distances.min())
