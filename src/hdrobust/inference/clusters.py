"""The covariance for errors that are independent only between clusters.

It is CR2 (Bell and McCaffrey, 2002), which is unbiased if the errors are independent and equal.
Many columns hide part of what a cluster's rows share, so it is rescaled to be unbiased under a
working model, a · I + b · [same cluster], which also gives the degrees of freedom.
"""

from dataclasses import dataclass

import numpy as np

from hdrobust.arrays import Array
from hdrobust.inference.cluster_blocks import HIDDEN, Block, gather, stacks
from hdrobust.inference.covariance import Covariance
from hdrobust.inference.geometry import Geometry
from hdrobust.inference.linearisation import Linearisation
from hdrobust.inference.noise import Noise
from hdrobust.inference.ranks import renumbered
from hdrobust.solvers import Projection


@dataclass(frozen=True)
class Clustered(Covariance):
    """`scores`, `shared` and `free` have a row for each cluster."""

    geometry: Geometry
    blocks: list[Block]
    scores: Array
    hidden: Array  # the meat that no residual can show
    shared: Array  # √b times the total of the basis
    own: float  # a
    free: Array  # one less the rows' mean leverage

    @classmethod
    def of(cls, fit: Linearisation, labels: np.ndarray, absorbed: list[np.ndarray]) -> "Clustered":
        geometry, codes = fit.geometry, renumbered(labels)
        basis, resid, ones = _beside_effects(fit, codes, absorbed)
        counts, (q, width) = np.bincount(codes), (geometry.basis.shape[1], basis.shape[1])
        scores, sums = np.empty((len(counts), width)), np.zeros((len(counts), width))
        blocks: list[Block] = []
        for members, rows in stacks(codes, width):
            stack = gather(basis, rows)
            scores[members] = np.einsum("gkq,gk->gq", stack, resid[rows])
            if ones is not None:
                sums[members] = np.einsum("gkq,gk->gq", stack, ones[rows])
            blocks += Block.of(members, stack)
        for block in blocks:
            scores[block.members] = block.adjust(scores[block.members])
        alone = np.concatenate([block.alone() for block in blocks])
        hidden = alone.T @ alone
        own, between = _working_model(fit, codes, ones, sums)
        if between > 0:
            seen = np.eye(width) - _range(hidden)
            true = seen @ (own * seen + between * (sums.T @ sums)) @ seen
            expected = own * seen + between * _shared_part(blocks, sums)
            scores = scores @ _power(seen @ expected @ seen, -0.5) @ _power(true, 0.5)
        sums *= np.sqrt(between)
        free = 1 - np.bincount(codes, geometry.leverage) / counts
        return cls(geometry, blocks, scores[:, :q], hidden[:q, :q], sums[:, :q], own, free)

    def variances(self, directions: Array) -> tuple[Array, Array]:
        """The degrees of freedom are Satterthwaite's, from each cluster's share of the variance.

        If a cluster has leverage h in a direction, its squared correlations with the others sum to
        h / (1 - h). The leverage that its rows would have in any direction is not counted.
        """
        shared = np.square(self.shared @ directions.T)
        total = self.own * np.sum(directions**2, axis=1) + shared.sum(axis=0) + 1e-300
        squares, linked, with_itself = np.zeros((3, len(directions)))
        for block in self.blocks:
            plain, adjusted = block.squares(directions)
            shares = (self.own * plain + shared[block.members]) / total
            squares += np.einsum("gd,gd->d", shares, shares)
            if adjusted is not plain:
                ratios = adjusted / (plain + 1e-300) * self.free[block.members, None]
                links = np.maximum(ratios - 1, 0) * shares / np.maximum(1 - shares, 1e-9)
                linked += links.sum(axis=0)
                with_itself += np.sum(links * shares**2, axis=0)
        inverse_df = squares + np.maximum(linked * squares - with_itself, 0)
        inverse_df = np.maximum(inverse_df, 1 / (len(self.scores) - 1))
        return np.sum(np.square(self.scores @ directions.T), axis=0), inverse_df

    def shared_noise(self, noise: Noise) -> float:
        """The clusters' own degrees of freedom count that of the residuals already."""
        return max(1 / noise.df - 1 / (self.geometry.size - self.geometry.rank), 0.0)

    def matrix(self, directions: Array) -> Array:
        root = directions @ self.scores.T
        return root @ root.T

    def unseen(self, directions: Array) -> np.ndarray:
        hidden = np.einsum("ij,ij->i", directions @ self.hidden, directions)
        return hidden > 0.01 * np.einsum("ij,ij->i", directions, directions)


def _beside_effects(
    fit: Linearisation, codes: np.ndarray, absorbed: list[np.ndarray]
) -> tuple[Array, Array, Array | None]:
    """The basis, the residuals, and how much of its cluster's error each row carries, if any.

    Effects within clusters drop out, and take that error with them. The others are counted by
    their leverages alone.
    """
    geometry, effects = fit.geometry, fit.geometry.effects
    nested = [levels for levels in absorbed if _lies_within(levels, codes)]
    basis, ones = geometry.basis, None if nested else np.sqrt(geometry.weights)
    if not effects or len(nested) == len(absorbed):
        return basis, fit.resid, ones
    if nested:
        counted = Projection(nested, geometry.weights).leverage
    else:
        counted = geometry.weights / geometry.weights.sum()
        basis = np.column_stack([basis, np.sqrt(counted)])
    left = (1 - effects.leverage) / np.maximum(1 - counted, HIDDEN)
    return basis, fit.resid / np.sqrt(np.clip(left, HIDDEN, 1)), ones


def _lies_within(levels: np.ndarray, codes: np.ndarray) -> bool:
    """Whether each level of a factor lies within one cluster."""
    home = np.zeros(levels.max() + 1, dtype=int)
    home[levels] = codes
    return bool(np.all(home[levels] == codes))


def _working_model(
    fit: Linearisation, codes: np.ndarray, ones: Array | None, sums: Array
) -> tuple[float, float]:
    """a and b, from the mean squares of the residuals and of their clusters' totals."""
    resid, spare = fit.resid, fit.geometry.size - fit.geometry.rank
    alone = float(resid @ resid) / spare
    if ones is None:
        return alone, 0.0
    sizes, lengths = np.bincount(codes, ones**2), np.einsum("gq,gq->g", sums, sums)
    crossed = sizes.sum() - lengths.sum()
    squared = sizes @ sizes - 2 * sizes @ lengths + np.sum((sums.T @ sums) ** 2)
    moments = np.array([[spare, crossed], [crossed, squared]])
    observed = np.array([resid @ resid, np.sum(np.bincount(codes, ones * resid) ** 2)])
    if crossed < 1e-6 * sizes.sum() or np.linalg.det(moments) <= 1e-6 * spare * squared:
        return alone, 0.0  # the residuals cannot tell the two apart
    own, between = np.linalg.solve(moments, observed)
    return (max(own, 1e-3 * alone), between) if between > 0 else (alone, 0.0)


def _shared_part(blocks: list[Block], sums: Array) -> Array:
    """The mean of CR2's meat, if each cluster has one error of unit variance on all its rows."""
    direct, fitted = np.empty((2, *sums.shape))
    for block in blocks:
        direct[block.members] = adjusted = block.adjust(sums[block.members])
        fitted[block.members] = block.times(adjusted)
    crossed, leaks = direct.T @ fitted, sums.T @ sums
    return direct.T @ direct - crossed - crossed.T + sum(block.around(leaks) for block in blocks)


def _range(matrix: Array) -> Array:
    return _power(matrix, 0.0) if matrix.any() else matrix


def _power(matrix: Array, exponent: float) -> Array:
    """A power of a symmetric matrix, on the directions in which it is not zero."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > HIDDEN * max(values[-1], 0)
    return (vectors[:, kept] * values[kept] ** exponent) @ vectors[:, kept].T
