"""Which preconditioner a graph gets, and that its equations are solved."""

import numpy as np
from scipy import sparse

from hdrobust.solvers.effects.sparse_system import SparseSystem

NODES = 4900


def laplacian(ends, weights):
    """Each node is joined to those in its row of `ends`, and the first is held at zero."""
    starts = np.repeat(np.arange(NODES), ends.shape[1])
    links = sparse.csr_array((weights.ravel(), (starts, ends.ravel() % NODES)), (NODES, NODES))
    links = links + links.T
    return sparse.csr_array(sparse.diags_array(links.sum(axis=1)) - links)[1:, 1:]


def stage_needed(matrix, stage=None):
    system, root = SparseSystem(matrix, stage), np.sqrt(matrix.diagonal())
    totals = matrix @ np.random.default_rng(0).normal(size=NODES - 1)
    left = matrix @ system.solve(totals) - totals
    assert np.linalg.norm(left / root) < 1e-11 * np.linalg.norm(totals / root)
    return system.stage


def test_a_random_graph_needs_only_its_diagonal():
    ends = np.random.default_rng(0).integers(0, NODES, (NODES, 6))
    assert stage_needed(laplacian(ends, np.ones(ends.shape))) == 0


def test_a_map_is_factorised_whole():
    moves = np.random.default_rng(0).integers(-2, 3, (NODES, 6, 2)) @ [1, 70]
    matrix = laplacian(np.arange(NODES)[:, None] + moves, np.ones(moves.shape))
    assert stage_needed(matrix) == 4


def test_very_uneven_weights_need_no_dense_factor():
    rng = np.random.default_rng(0)
    ends = rng.integers(0, NODES, (NODES, 6))
    assert stage_needed(laplacian(ends, rng.lognormal(0, 6, ends.shape)), stage=0) == 1
