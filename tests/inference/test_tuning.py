"""Tuned penalties, against refits without each row, the true slopes and new rows."""

import numpy as np
import pandas as pd
import pytest

import hdrobust as hd

PENALTIES = [hd.Ridge(), hd.Lasso(), hd.ElasticNet()]


class PowerPenalty(hd.Penalty):
    def term(self, b):
        return np.abs(b) ** 1.5

    def prox(self, b, t):
        return np.sign(b) * (np.sqrt(np.abs(b) + (0.75 * t) ** 2) - 0.75 * t) ** 2


def draw(n, p, seed=0, tail=None, nonzero=10):
    rng = np.random.default_rng([seed, n, p])
    X, beta = rng.standard_normal((n, p)), np.zeros(p)
    beta[:nonzero] = rng.standard_normal(p)[:nonzero]
    beta *= 2 / np.linalg.norm(beta)
    return X, 1 + X @ beta + (rng.standard_t(tail, n) if tail else rng.standard_normal(n)), beta


def refitted_residuals(X, y, loss, penalty, weights, intercept=True):
    """A zero weight drops a row, and keeps the n that scales the penalty."""
    return np.array(
        [
            hd.fit(X, y, loss, intercept, weights * (np.arange(len(y)) != i), penalty).resid[i]
            for i in range(len(y))
        ]
    )


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("p", [15, 80])
def test_ridge_leaves_out_exactly(p, intercept):
    X, y, _ = draw(40, p)
    weights = np.random.default_rng(0).integers(0, 4, 40) / 2
    found = hd.fit(X, y, hd.L2(), intercept, weights, hd.Ridge(0.3)).loo_resid
    expected = refitted_residuals(X, y, hd.L2(), hd.Ridge(0.3), weights, intercept)
    assert found == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("loss", "penalty", "p"),
    [
        (hd.L2(), hd.Lasso(2.0), 150),
        (hd.L2(), hd.ElasticNet(0.5), 150),
        (hd.L2(), hd.ElasticNet(0.1, 0.9), 40),
        (hd.Huber(1.0), hd.Ridge(0.2), 150),
        (hd.Huber(1.0), hd.Lasso(0.5), 40),
        (hd.Huber(1.0), PowerPenalty(0.1), 20),
        (hd.L1(), hd.Lasso(0.5), 40),
    ],
)
def test_leaving_out_is_close_to_refitting(loss, penalty, p):
    X, y, _ = draw(100, p, tail=4)
    fit = hd.fit(X, y, loss, penalty=penalty)
    exact = refitted_residuals(X, y, loss, penalty, np.ones(100))
    missed = np.linalg.norm(fit.loo_resid - exact) / np.linalg.norm(fit.resid - exact)
    assert missed < (0.5 if loss.corners else 0.3)


@pytest.mark.parametrize(
    ("loss", "penalty", "tail", "nonzero"),
    [
        (hd.L2(), hd.Ridge(), None, 600),
        (hd.L2(), hd.Lasso(), 3, 20),
        (hd.Huber(), hd.Lasso(), 2, 20),
        (hd.Huber(), hd.Ridge(), 2, 600),
    ],
)
def test_the_chosen_alpha_is_nearly_the_best_and_predicts_new_rows(loss, penalty, tail, nonzero):
    chosen, least, covered = [], [], []
    for seed in range(25):
        X, y, beta = draw(700, 600, seed, tail, nonzero)
        fit = hd.fit(X[:400], y[:400], loss, penalty=penalty)
        chosen.append(np.sum((fit.params[1:] - beta) ** 2))
        least.append(np.sum((fit.path.slopes - beta) ** 2, axis=1).min())
        lower, upper = fit.predict_interval(X[400:]).T
        covered.append((lower < y[400:]) & (y[400:] < upper))
    assert np.mean(chosen) < 1.1 * np.mean(least)
    assert 0.93 < np.mean(covered) < 0.97


@pytest.mark.parametrize("loss", [None, hd.L2(), hd.Huber(), hd.Quantile(0.7)])
@pytest.mark.parametrize("penalty", PENALTIES)
def test_units_change_nothing_and_the_choice_reproduces_the_fit(loss, penalty):
    X, y, _ = draw(60, 20, tail=3)
    units = 10 ** np.random.default_rng(1).uniform(-5, 5, 20)
    plain = hd.fit(X, y, loss, penalty=penalty)
    fit = hd.fit((X + 3) * units, y, loss, penalty=penalty)
    assert fit.params[1:] * units == pytest.approx(plain.params[1:], abs=1e-6)
    assert fit.path.slopes[fit.path.chosen] * units == pytest.approx(plain.params[1:], abs=1e-6)
    again = hd.fit((X + 3) * units, y, fit.loss, penalty=fit.penalty)
    assert np.array_equal(again.params, fit.params)
    assert again.loo_resid == pytest.approx(fit.loo_resid, abs=1e-5)


@pytest.mark.parametrize("penalty", [hd.Ridge(), hd.Lasso()])
def test_the_units_of_y_and_the_order_of_rows_change_nothing(penalty):
    X, y, _ = draw(60, 90, tail=3)
    other = hd.fit(X[::-1], 1e7 * y[::-1], penalty=penalty)
    assert other.params / 1e7 == pytest.approx(hd.fit(X, y, penalty=penalty).params, abs=1e-7)


def test_the_loss_is_chosen_too():
    X, y, beta = draw(200, 300, tail=1)
    fit, squares = hd.fit(X, y, penalty=hd.Lasso()), hd.fit(X, y, hd.L2(), penalty=hd.Lasso())
    assert isinstance(fit.loss, hd.Huber)
    assert np.sum((fit.params[1:] - beta) ** 2) < np.sum((squares.params[1:] - beta) ** 2) / 2
    assert hd.fit(X, 1.0 * (X @ beta > 2), penalty=hd.Lasso()).loss == hd.L2()


def test_skewed_errors_keep_least_squares_and_outliers_do_not():
    X, y, beta = draw(600, 30)
    skewed = X @ beta + np.random.default_rng(0).exponential(size=600)
    assert hd.fit(X, skewed, penalty=hd.Lasso()).loss == hd.L2()
    for response, size in [(y, 15), (skewed, 1000)]:
        spoilt = response + size * (np.arange(600) < 30)
        assert isinstance(hd.fit(X, spoilt, penalty=hd.Lasso()).loss, hd.Huber)


def test_a_category_of_one_row_does_not_end_the_path():
    X, y, beta = draw(200, 20)
    y[0] += 60
    fit = hd.fit(np.c_[X, np.arange(200) == 0], y, hd.L2(), penalty=hd.Lasso())
    assert np.sum((fit.params[1:-1] - beta) ** 2) < 0.3
    assert fit.loo_resid[0] > 50


def test_a_huber_threshold_follows_the_units_under_a_given_alpha():
    X, y, _ = draw(300, 20)
    fit = hd.fit(X, 1e3 * y, hd.Huber(), penalty=hd.Ridge(0.01))
    assert fit.loss.k == pytest.approx(1345, rel=0.2)


def test_prediction_intervals_follow_the_weights():
    X, y, beta = draw(2500, 20)
    weights = np.tile([1.0, 25.0], 1250)
    y = 1 + X @ beta + (y - 1 - X @ beta) / np.sqrt(weights)
    fit = hd.fit(X[:500], y[:500], hd.L2(), weights=weights[:500], penalty=hd.Ridge())
    lower, upper = fit.predict_interval(X[500:], 0.2, weights[500:]).T
    covered = ((lower < y[500:]) & (y[500:] < upper)).reshape(-1, 2)
    assert covered.mean(axis=0) == pytest.approx([0.8, 0.8], abs=0.06)


@pytest.mark.parametrize("penalty", PENALTIES)
def test_exact_and_constant_responses(penalty):
    X, _, beta = draw(50, 12)
    assert hd.fit(X, X @ beta, penalty=penalty).params[1:] == pytest.approx(beta, abs=1e-4)
    assert hd.fit(X, np.full(50, 2.0), penalty=penalty).params == pytest.approx([2] + 12 * [0])


def test_the_plot_names_the_largest_slopes():
    X, y, beta = draw(200, 30, nonzero=3)
    table = pd.DataFrame(X).add_prefix("$c")
    figure = hd.fit(table, y, hd.L2(), penalty=hd.Lasso()).plot_path()
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == f"$c{np.abs(beta).argmax()}"
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_what_cannot_be_tuned_is_refused():
    X, y, _ = draw(50, 12)
    with pytest.raises(ValueError, match="relative to the loss"):
        hd.fit(X, y, penalty=hd.Ridge(1.0))
    with pytest.raises(ValueError, match="no slopes"):
        hd.fit(np.ones((50, 1)), y, penalty=hd.Ridge())
    with pytest.raises(ValueError, match="only a tuned penalty"):
        hd.fit(X, y, hd.L2(), penalty=hd.Ridge(1.0)).plot_path()


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("loss", [hd.L2(), hd.Huber(1.0)])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_tall_path_has_the_fits_that_each_alpha_gives_alone(penalty, loss, intercept):
    X, y, _ = draw(400, 8, tail=4, nonzero=4)
    X[:, 0], X[:, 7] = 50 + 10 * X[:, 0], X[:, 5] + 1e-3 * X[:, 7]
    weights = np.random.default_rng(0).choice([0, 0.5, 1, 4], 400)
    tuned = hd.fit(X, y, loss, intercept, weights, penalty)
    path = tuned.path
    for alpha, slopes, df in zip(path.alphas, path.slopes, path.df, strict=True):
        alone = hd.fit(X, y, loss, intercept, weights, tuned.penalty.with_alpha(alpha))
        np.testing.assert_allclose(slopes, alone.params[-8:], atol=1e-5)
        assert df == pytest.approx(alone._analysis.left_out.df, rel=1e-4)
    again = hd.fit(X, y, loss, intercept, weights, tuned.penalty)
    np.testing.assert_allclose(tuned.loo_resid, again.loo_resid, atol=1e-6)


def test_huber_on_a_mostly_zero_response_follows_its_units():
    X, y, _ = draw(60, 5)
    X[:40], y[:40] = X[:40] / 20, 0.0
    small, large = (hd.fit(X, y * unit, "huber", False, penalty="ridge") for unit in (1, 1e6))
    assert small.loss == large.loss == hd.L1()
    np.testing.assert_allclose(large.path.slopes / 1e6, small.path.slopes, atol=1e-8)
