"""Absorbed effects against the same model with its dummy columns written out."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.linalg import qr
from solvers.hard_problems import ERRORS, draw, violation

import hdrobust as hd
from hdrobust.solvers import AbsorbedColumnsError, Projection, Solution, solve
from hdrobust.solvers.effects import interior, schur, sparse_system

LAYOUTS = ["one", "pairs", "panel", "random", "few movers", "nested", "three"]
LOSSES = [hd.L2(), hd.Huber(1.0), hd.Huber(0.02), hd.L1(), hd.Quantile(0.9), hd.Power(1.3)]
LOSSES += [hd.Power(3), hd.CustomLoss(lambda x: np.abs(x) + x**2, name="abs and square")]


def factors(rng, n, layout):
    unit, firm = rng.integers(0, n // 6, n), rng.integers(0, n // 12, n)
    if layout == "few movers":
        firm = np.where(rng.random(n) < 0.1, firm, unit // 2)
    return {
        "one": [unit],
        "pairs": [np.arange(n) // 2],
        "panel": [np.arange(n) % 4, np.arange(n) // 4],
        "nested": [unit, firm, firm // 3],
        "three": [firm, rng.integers(0, 3, n), unit],
    }.get(layout, [unit, firm])


def dummies(codes):
    return np.hstack([np.eye(each.max() + 1)[each] for each in codes])


def independent_dummies(codes):
    D = dummies(codes)
    return D[:, qr(D, mode="r", pivoting=True)[1][: np.linalg.matrix_rank(D)]]


def assert_optimal(fit, X, y, loss, codes, weights=None):
    params = np.concatenate([fit.params, *fit.effects])
    whole = Solution(params, fit.resid, fit.psi, fit.objective, 0, 0.0)
    assert violation(whole, np.c_[X, dummies(codes)], y, loss, False, weights) < 1e-9


@pytest.fixture(params=["dense", "sparse", "huge"])
def storage(request, monkeypatch):
    if request.param == "huge":
        monkeypatch.setattr(schur, "MAX_EXACT", 0)
    if request.param != "dense":
        monkeypatch.setattr(schur, "MAX_DENSE", 0)
        monkeypatch.setattr(sparse_system, "_MAX_CG_STEPS", 8)
    return request.param


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_projection_matches_the_pseudo_inverse(layout, storage):
    rng = np.random.default_rng(list(layout.encode()))
    codes, M = factors(rng, 240, layout), rng.standard_normal((240, 3))
    weights = rng.exponential(size=240) * (rng.random(240) < 0.8)
    projection = Projection(codes, 1.0 * (weights > 0)).reweighted(weights)
    root = np.sqrt(weights)[:, None]
    weighted = root * dummies(codes)
    hat = weighted @ np.linalg.pinv(weighted, rcond=1e-10)
    assert projection.rank == round(hat.trace()) == Projection(codes, weights).rank
    np.testing.assert_allclose(
        root * projection.residualise(M), root * M - hat @ (root * M), atol=1e-9
    )
    row = weights.argmax()
    np.testing.assert_allclose(projection.hat_row(row), hat[row], atol=1e-9)
    error = pickle.loads(pickle.dumps(projection)).leverage - hat.diagonal()
    assert np.abs(error).max() < (0.2 if storage == "huge" else 1e-10)
    assert abs(error.mean()) < 0.005


def test_a_worker_and_a_firm_that_no_move_connects_are_not_identified():
    projection = Projection([np.array([0, 0, 1, 1, 2, 2]), np.array([0, 1, 1, 1, 2, 2])])
    new = [np.array([1, 2, 0, 2]), np.array([0, 0, 2, 2])]
    assert projection.identifies(new).tolist() == [True, False, False, True]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("loss", LOSSES, ids=str)
def test_hard_problems_meet_the_optimality_conditions(loss, layout):
    rng = np.random.default_rng(list(f"{loss} {layout}".encode()))
    for errors in ERRORS:
        codes = factors(rng, 120, layout)
        design = rng.choice(["gaussian", "collinear", "heavy", "binary", "scaled", "offset"])
        X, y = draw(rng, 120, rng.integers(0, 5), design, errors)
        y = y + rng.integers(-3, 4, 120)[codes[0]] * rng.choice([1, 100])
        weights = np.exp(rng.standard_normal(120)) if rng.random() < 0.4 else None
        assert_optimal(solve(X, y, loss, absorb=codes, weights=weights), X, y, loss, codes, weights)


@pytest.mark.parametrize("layout", ["random", "few movers", "nested", "three"])
@pytest.mark.parametrize("loss", [hd.L2(), hd.Huber(1.0), hd.Quantile(0.3)], ids=str)
def test_the_fit_is_that_of_the_dummies(loss, layout, storage):
    rng = np.random.default_rng(list(layout.encode()))
    codes, (X, y) = factors(rng, 300, layout), draw(rng, 300, 3, "gaussian", "laplace")
    weights = rng.uniform(0.5, 2, 300)
    fit = solve(X, y, loss, absorb=codes, weights=weights)
    dense = solve(np.c_[X, independent_dummies(codes)], y, loss, intercept=False, weights=weights)
    np.testing.assert_allclose(fit.params, dense.params[:3], rtol=0, atol=1e-8)
    assert fit.objective == pytest.approx(dense.objective, rel=1e-11)
    for effects, each in zip(fit.effects[1:], codes[1:], strict=True):
        assert abs(weights @ effects[each]) < 1e-9


RNG = np.random.default_rng(1)
CODES = factors(RNG, 120, "panel")
X, Y = np.round(RNG.standard_normal((120, 3)) * 2**20) / 2**20, RNG.laplace(size=120)
WEIGHTS = RNG.uniform(0.5, 2, 120)
some_losses = pytest.mark.parametrize("loss", [hd.L2(), hd.Huber(1.0), hd.L1()], ids=str)


@some_losses
@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_units_and_origins_do_not_matter(loss, unit):
    expected = solve(X, Y, loss, absorb=CODES, weights=WEIGHTS).params
    rescaled = hd.Huber(unit) if isinstance(loss, hd.Huber) else loss
    units = np.array([unit, 1, 1 / unit])
    fit = solve((X + 1e5) * units, (Y + 1e4) * unit, rescaled, absorb=CODES, weights=WEIGHTS * unit)
    np.testing.assert_allclose(fit.params * units / unit, expected, atol=1e-8)


@pytest.mark.parametrize("loss", [hd.Huber(1.0), hd.L1()], ids=str)
@pytest.mark.parametrize("wild", [1e9, 1e30])
def test_the_size_of_a_wild_response_does_not_matter(loss, wild):
    fits = [solve(X, np.r_[first, Y[1:]], loss, absorb=CODES) for first in (1e3, wild)]
    np.testing.assert_allclose(fits[1].params, fits[0].params, atol=1e-8)


@some_losses
def test_rows_and_levels_of_zero_weight_are_left_out(loss):
    used = (CODES[1] != 7) & (np.arange(120) % 11 > 0)
    fit = solve(X, Y, loss, absorb=CODES, weights=WEIGHTS * used)
    fewer = solve(X[used], Y[used], loss, absorb=[c[used] for c in CODES], weights=WEIGHTS[used])
    np.testing.assert_allclose(fit.params, fewer.params, atol=1e-9)
    assert_optimal(fit, X, Y, loss, CODES, WEIGHTS * used)


@some_losses
def test_an_exact_fit(loss):
    fit = solve(X, X @ [1, 2, 3] + 0.1 * CODES[0] - CODES[1], loss, absorb=CODES)
    np.testing.assert_allclose(fit.params, [1, 2, 3], atol=1e-12)
    assert np.abs(fit.resid).max() < 1e-12


@pytest.mark.parametrize("wild", [0, 1e9])
def test_small_degenerate_quantile_fits(wild):
    rng = np.random.default_rng(4)
    for _ in range(60):
        n = rng.choice([12, 30, 100])
        codes, X = [rng.integers(0, 3, n)], np.eye(5)[np.arange(n) % 5, 1:]
        y = rng.random(n) * (rng.random(n) < rng.choice([0.2, 1])) + wild * (rng.random(n) < 0.15)
        weights = rng.choice([0.01, 1.0], n) if rng.random() < 0.5 else None
        loss = hd.Quantile(rng.choice([0.5, 0.50007]))
        if np.linalg.matrix_rank(np.c_[X, dummies(codes)]) == 4 + len(set(codes[0])):
            fit = solve(X, y, loss, absorb=codes, weights=weights)
            A = np.c_[X, independent_dummies(codes)]
            least = solve(A, y, loss, intercept=False, weights=weights).objective
            resid = y - X @ fit.params - fit.effects[0][codes[0]]
            reached = np.mean(loss.rho(resid) * (1 if weights is None else weights))
            assert reached == pytest.approx(least, rel=0, abs=1e-12 * np.abs(y).max())


def test_a_warm_start_changes_nothing_but_the_work():
    cold = solve(X, Y + 9, hd.Huber(1.0), absorb=CODES)
    warm = solve(X, Y + 9, hd.Huber(1.0), absorb=CODES, start=cold)
    np.testing.assert_allclose(warm.params, cold.params, atol=1e-10)
    assert warm.iterations < cold.iterations / 2


@some_losses
@pytest.mark.parametrize(
    ("extra", "columns"),
    [
        (np.full(120, 0.1), [3]),
        (np.zeros(120), [3]),
        (np.sqrt(CODES[1]), [3]),
        (1980.1 + CODES[0] - np.sqrt(CODES[1]), [3]),
        (X[:, 1] + 1e5 * np.sqrt(CODES[1]), [1, 3]),
    ],
)
def test_absorbed_columns_are_named(loss, extra, columns):
    with pytest.raises(AbsorbedColumnsError) as caught:
        solve(np.c_[X, extra], Y, loss, absorb=CODES)
    assert caught.value.columns == columns


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"absorb": CODES[0]}, "a list of factors"),
        ({"absorb": [CODES[0] / 2]}, "integer code"),
        ({"absorb": [CODES[0] - 1]}, "from 0"),
        ({"absorb": [CODES[0] * 10**12]}, "from 0"),
        ({"penalty": hd.Ridge(1.0)}, "penalised"),
        ({"X": np.where(X[5, 1] == X, np.nan, X)}, "nan in row 5, column 1"),
        ({"start": solve(X, Y, hd.L2(), absorb=CODES[:1])}, "same shape"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        solve(**{"X": X, "y": Y, "loss": hd.L2(), "absorb": CODES, **change})


def test_an_unfinished_fit_raises(monkeypatch):
    monkeypatch.setattr(interior, "MAX_STEPS", 3)
    with pytest.raises(hd.ConvergenceError):
        solve(X, Y, hd.L1(), absorb=CODES)


def test_firms_that_only_very_light_rows_connect_are_fitted_to_the_full_tolerance():
    rng, errors = np.random.default_rng(3), []
    for _ in range(20):
        codes, (X, y) = factors(rng, 600, "few movers"), draw(rng, 600, 2, "gaussian", "laplace")
        weights = np.where(rng.random(600) < 0.2, 10 ** rng.uniform(-14, 0, 600), 1)
        errors.append(solve(X, y, hd.L1(), absorb=codes, weights=weights).certificate)
    assert np.count_nonzero(np.array(errors) > 1e-11) <= 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_quantile_fits_with_some_very_light_rows_take_few_steps(layout):
    rng, steps = np.random.default_rng(list(layout.encode())), []
    for errors in ERRORS * 2:
        codes, (X, y) = factors(rng, 120, layout), draw(rng, 120, rng.integers(4), "heavy", errors)
        weights = np.where(rng.random(120) < 0.2, 10 ** rng.uniform(-14, 0, 120), 1)
        loss = hd.Quantile(rng.choice([0.5, 0.50007, 0.1]))
        fit = solve(X, y, loss, absorb=codes, weights=weights)
        assert_optimal(fit, X, y, loss, codes, weights)
        steps.append(fit.iterations)
    assert np.median(steps) < 16


@some_losses
def test_memory_stays_within_ten_times_the_other_columns(loss):
    rng = np.random.default_rng(2)
    design, y = rng.standard_normal((30_000, 4)), rng.laplace(size=30_000)
    codes = [np.arange(30_000) // 10, np.arange(30_000) % 10]
    tracemalloc.start()
    solve(design, y, loss, absorb=codes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * design.nbytes
