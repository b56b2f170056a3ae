"""A label for each row, coded as integers: categories, clusters and absorbed effects."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdrobust.arrays import Array
from hdrobust.checks import CellError, locate
from hdrobust.data.containers import is_pandas, to_pandas

Codes = NDArray[np.intp]

# Beyond these a factor is absorbed, where it can be: its dummies would be too many to read, or
# would fill 800 MB.
MOST_DUMMIES = 300
MOST_DUMMY_ENTRIES = 100_000_000
# The limit on the dense columns that are made from categories or from a sparse matrix: 2 GB.
MAX_EXPANDED_ENTRIES = 250_000_000


@dataclass(frozen=True, eq=False)
class Factor:
    """Row i has the label `levels[codes[i]]`, or none if its code is -1.

    In `Inputs`, every row has a level and every level has a row.
    """

    name: str
    codes: Codes
    levels: NDArray[Any]

    @classmethod
    def from_labels(cls, name: str, labels: Any) -> "Factor":
        """The levels are sorted, or in a Categorical's own order."""
        if getattr(labels, "dtype", None) == np.int64 and len(values := np.asarray(labels)):
            low, high = int(values.min()), int(values.max())
            if high - low < len(values):  # Counting is faster than sorting or hashing.
                return cls(name, values - low, low + np.arange(high - low + 1)).take(slice(None))
        if type(labels) is np.ndarray and labels.dtype.kind in "biufU":
            levels, codes = np.unique(labels, return_inverse=True)
        else:
            import pandas as pd

            try:
                codes, found = pd.factorize(pd.Series(labels, copy=False), sort=True)
            except TypeError as error:
                raise ValueError(f"the values of {name} cannot serve as labels: {error}") from None
            levels = np.asarray(found, dtype=None if found.dtype.kind in "biuf" else object)
        if levels.dtype.kind == "f" and not np.isfinite(levels).all():
            codes = np.where(np.append(np.isfinite(levels), False)[codes], codes, -1)
            return cls(name, codes, levels).take(slice(None))
        return cls(name, codes, levels)

    def take(self, rows: Any) -> "Factor":
        """The factor on some of the rows, less the levels that are left empty."""
        codes = self.codes[rows]
        is_used = np.bincount(codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        if is_used.all():
            return Factor(self.name, codes, self.levels)
        renumbered = np.append(np.cumsum(is_used) - 1, -1)
        return Factor(self.name, renumbered[codes], self.levels[is_used])

    def gaps(self) -> Array:
        """A column with NaN for each row that has no label."""
        return np.where(self.codes < 0, np.nan, 0.0)[:, None]

    def match(self, other: "Factor", rows: Any = None) -> Codes:
        """The codes that other rows' labels have here. Equal values match, whatever their types."""
        known = [self._code_of.get(level, -1) for level in other.levels.tolist()]
        codes = np.array([*known, -1], dtype=np.intp)[other.codes]
        is_unseen = (codes < 0) & (other.codes >= 0)
        if is_unseen.any():
            at = is_unseen.argmax()
            row, place = locate(rows, at)
            level = other.levels.tolist()[other.codes[at]]
            message = (
                f"the model has no coefficient for the category {level!r:.60} of {self.name}, "
                f"in {place}"
            )
            raise CellError(message, row, self.name, "is a category that was not fitted")
        return codes

    @cached_property
    def _code_of(self) -> dict[Any, int]:
        return {level: code for code, level in enumerate(self.levels.tolist())}


def read_factors(given: Any, role: str, n: int, table: Any = None) -> list[Factor]:
    """Factors from n labels, a column's name, a table of labels, or a list or dict of these."""
    given = to_pandas(given)
    if isinstance(given, str):
        if table is None or given not in table:
            raise ValueError(f"there is no column named {given}: pass its labels as {role}=")
        return [Factor.from_labels(given, table[given])]
    if isinstance(given, (list, tuple)) and len(given) == n > 0 and np.shape(given[0]) != (n,):
        given = _as_array(given)
    if isinstance(given, dict) or (is_pandas(given) and given.ndim == 2):
        parts = [(str(name), labels) for name, labels in given.items()]
    elif isinstance(given, (list, tuple)) and not any(map(_is_label, given)):
        parts = [(f"{role}{j}", labels) for j, labels in enumerate(given)]
    elif np.ndim(given) == 2 and len(given) == n:
        parts = [(f"{role}{j}", labels) for j, labels in enumerate(np.asarray(given).T)]
    elif np.shape(given) == (n,):
        name = getattr(given, "name", None)
        labels = given if hasattr(given, "dtype") else np.asarray(given)
        return [Factor.from_labels(role if name is None else str(name), labels)]
    else:
        raise ValueError(
            f"{role} needs a label for each of the {n} rows, but its shape is {np.shape(given)}"
        )
    return [factor for name, part in parts for factor in read_factors(part, name, n, table)]


def _is_label(value: Any) -> bool:
    """Text in a short list names a column."""
    return not isinstance(value, str) and np.ndim(value) == 0


def _as_array(labels: Any) -> NDArray[Any]:
    """NumPy would turn a NaN among words into the word 'nan'."""
    return np.asarray(labels, dtype=None if np.asarray(labels).dtype.kind in "biu" else object)


def crossed(factors: list[Factor]) -> Factor:
    """One level, labelled by a tuple, for each combination that occurs."""
    if len(factors) == 1:
        return factors[0]
    codes = np.column_stack([factor.codes for factor in factors])
    cells, inverse = np.unique(codes, axis=0, return_inverse=True)
    labels = [each.levels[cell].tolist() for each, cell in zip(factors, cells.T, strict=True)]
    levels = np.fromiter(zip(*labels, strict=True), dtype=object, count=len(cells))
    name = ":".join(factor.name for factor in factors)
    inverse = np.where(codes.min(axis=1) < 0, -1, inverse.ravel())
    return Factor(name, inverse, levels).take(slice(None))


def distinct(factors: list[Factor]) -> tuple[Factor, ...]:
    """Each factor once, under a name of its own."""
    named: dict[str, Factor] = {}
    for factor in factors:
        if factor.name not in named:
            named[factor.name] = factor
        elif not np.array_equal(named[factor.name].codes, factor.codes):
            name = f"{factor.name}_{len(named)}"
            named[name] = Factor(name, factor.codes, factor.levels)
    return tuple(named.values())


def require_expandable(source: str, n: int, width: int, max_width: float = np.inf) -> None:
    if width > max_width or n * width > MAX_EXPANDED_ENTRIES:
        limit = (
            f"{max_width:,} columns" if width > max_width else f"{MAX_EXPANDED_ENTRIES:,} entries"
        )
        raise ValueError(
            f"{source} would bring the dense design to {n:,} x {width:,}, beyond the limit of "
            f"{limit}: leave it out, or absorb its categories in a fit with no penalty"
        )


def absorbed_remark(factor: Factor) -> str:
    return f"{factor.name} has {len(factor.levels):,} levels, so its effects are absorbed."
