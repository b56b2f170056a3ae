import json

import numpy as np
import pytest

from hdrobust.simulation import Cell, Method, Model
from hdrobust.simulation.replicates import run_replicates
from hdrobust.simulation.summaries import mean, ratio_of_means, variance

LAPLACE = Cell(Model("laplace"), 40, 8)
L1, L2 = Method("l1"), Method("l2")


def test_a_replicate_depends_on_neither_batching_nor_other_methods():
    together = run_replicates(LAPLACE, {L2: [0, 1, 2, 3], L1: [0, 1, 2, 3]}, seed=5)[L1]
    apart = [run_replicates(LAPLACE, {L1: [index]}, seed=5)[L1][0] for index in (3, 2, 1, 0)]
    assert together == apart[::-1]


def test_seed_cell_and_index_each_change_the_draw():
    other = Cell(Model("norm"), 40, 8)
    draws = [LAPLACE.draw(5, 0), LAPLACE.draw(6, 0), LAPLACE.draw(5, 1), other.draw(5, 0)]
    assert len({sample.X[0, 0] for sample in draws}) == 4


def test_engines_meet_the_same_draws():
    ours, theirs = Method("huber(1)"), Method("huber(1)", engine="statsmodels")
    rows = run_replicates(LAPLACE, {ours: [0, 1], theirs: [0, 1]}, seed=1)
    for a, b in zip(rows[ours], rows[theirs], strict=True):
        assert b["r2"] == pytest.approx(a["r2"], rel=1e-8)
        assert b["distance"] < 1e-8


@pytest.mark.parametrize("entries", ["", "[0, 1]", "expon", "mixture([0.5, 0.5], [0, 3], [1, 1])"])
def test_designs_have_the_stated_covariance(entries):
    X = Cell(Model("norm", entries=entries, correlation=0.5), 100_000, 3).draw(0, 0).X
    expected = [[1, 0.5, 0.25], [0.5, 1, 0.5], [0.25, 0.5, 1]]
    np.testing.assert_allclose(X.T @ X / len(X), expected, atol=0.04)


def test_a_joint_law_keeps_a_rows_weight_and_scale_together():
    joint = json.dumps({"scales": [1, 3], "weights": [2, 5], "probabilities": [0.8, 0.2]})
    sample = Cell(Model("[1]", joint=joint), 5000, 1).draw(0, 0)
    assert set(zip(sample.y, sample.weights, strict=True)) == {(1, 2), (3, 5)}
    assert np.mean(sample.y == 3) == pytest.approx(0.2, abs=0.025)


def test_least_squares_has_its_exact_risk_under_correlation_and_signal():
    cell = Cell(Model("laplace", signal="norm(scale=5)", correlation=0.8), 30, 6)
    method = Method("l2", measure="direction")
    rows = run_replicates(cell, {method: list(range(3000))}, seed=0)[method]
    exact = 2 * 6 / (30 - 6 - 1)
    for values in ([row["r2"] for row in rows], [row["contrast"] ** 2 for row in rows]):
        assert abs(mean(values).value - exact) < 4 * mean(values).se


def test_leaving_out_a_row_matches_the_hat_matrix():
    method = Method("l2", measure="leave_one_out")
    (row,) = run_replicates(LAPLACE, {method: [0]}, seed=0)[method]
    X = LAPLACE.draw(0, 0).X
    leverage = X[0] @ np.linalg.solve(X.T @ X, X[0])
    assert row["left_out"] == pytest.approx(row["residual"] / (1 - leverage))


@pytest.mark.parametrize(
    "method",
    [
        Method("l2", measure="intervals", engine="statsmodels"),
        *(
            Method("l2", measure=m)
            for m in ("intervals", "pairs_bootstrap", "residual_bootstrap", "jackknife")
        ),
    ],
)
def test_all_intervals_are_classical_when_p_is_small(method):
    cell = Cell(Model("norm"), 300, 2)
    rows = run_replicates(cell, {method: list(range(8))}, seed=0)[method]
    assert np.mean([row["width"] for row in rows]) == pytest.approx(2 * 1.96 / 300**0.5, rel=0.1)


def test_a_failed_fit_is_a_row_with_its_reason():
    method = Method("l2", measure="pairs_bootstrap")
    rows = run_replicates(Cell(Model("norm"), 20, 18), {method: [0, 1]}, seed=0)[method]
    assert [row["replicate"] for row in rows] == [0, 1]
    assert all(row["status"].startswith("failed: ") for row in rows)


def test_standard_errors_match_the_spread_of_their_estimates():
    rng = np.random.default_rng(0)
    bottoms = rng.gamma(4, size=(1500, 200))
    tops = bottoms + rng.gamma(1, size=bottoms.shape)
    for estimates in (map(mean, tops), map(variance, tops), map(ratio_of_means, tops, bottoms)):
        values, errors = np.array(list(estimates)).T
        assert np.sqrt(np.mean(errors**2)) == pytest.approx(values.std(), rel=0.07)
