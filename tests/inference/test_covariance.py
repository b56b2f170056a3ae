"""The robust covariance against statsmodels, dummies, simulation and its own invariances."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.datasets import engel

import hdrobust as hd

LOSSES = [hd.L2(), hd.Huber(1.0), hd.L1()]


def covered(pvalues):
    return np.mean(np.asarray(pvalues) > 0.05)


def test_least_squares_is_hc2_on_tall_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    y = rng.normal(size=3000) * np.exp(X[:, 0] / 2)
    peer = sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC2")
    assert_allclose(hd.fit(X, y, hd.L2()).bse, peer.bse, rtol=0.005)


def test_two_groups_get_welchs_test():
    rng = np.random.default_rng(0)
    treated = np.arange(400) < 60
    y = rng.normal(size=400) * (1 + 2 * treated)
    fit, peer = hd.fit(treated, y, hd.L2()), stats.ttest_ind(y[:60], y[60:], equal_var=False)
    assert fit.tvalues[1] == pytest.approx(peer.statistic, rel=0.01)
    assert fit.df[1] == pytest.approx(peer.df, rel=0.1)
    assert fit.df[0] > 250


def test_the_engel_curve_agrees_with_quantreg():
    """R's summary(rq(foodexp ~ income), se="nid") gives the slope a standard error of 0.0283."""
    data = engel.load_pandas().data
    assert hd.fit("foodexp ~ income", data, hd.L1()).bse.income == pytest.approx(0.0283, rel=0.2)
    assert hd.fit("foodexp ~ income", data, hd.L1(), cov_type="iid").bse.income < 0.02


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("controls", [5, 100])
def test_a_small_treated_group_with_wider_errors(loss, controls):
    rng, pvalues = np.random.default_rng(controls), []
    treated = np.arange(400) < 60
    for _ in range(300):
        X = np.column_stack([treated, rng.normal(size=(400, controls))])
        pvalues.append(hd.fit(X, rng.normal(size=400) * (1 + treated), loss).pvalues[1:])
    assert covered(np.array(pvalues)[:, 0]) > 0.89  # 0.77 if the errors are taken to be equal
    assert 0.93 < covered(np.array(pvalues)[:, 1:]) < 0.97


@pytest.mark.parametrize("loss", [hd.Huber(1.0), hd.L1()])
@pytest.mark.parametrize("ratio", [10, 1e6])
def test_a_rare_group_with_far_wider_errors(loss, ratio):
    rng, treated = np.random.default_rng(0), np.arange(300) < 15
    errors = []
    for _ in range(80):
        X = np.column_stack([treated, rng.normal(size=(300, 3))])
        errors.append(hd.fit(X, rng.normal(size=300) * np.where(treated, ratio, 1), loss).bse[1])
    sd_of_median = 1.23 * ratio / np.sqrt(15)
    assert 0.85 < np.mean(errors) / sd_of_median < 1.4


def test_the_variance_is_unbiased_where_hc2_is_not():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(200, 100))
    sizes = np.abs(X[:, 0])
    true = np.sum((np.linalg.pinv(sm.add_constant(X))[1] * sizes) ** 2)
    ours, hc2 = [], []
    for y in sizes * rng.normal(size=(150, 200)):
        ours.append(hd.fit(X, y, hd.L2()).bse[1] ** 2)
        hc2.append(sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC2").bse[1] ** 2)
    assert np.mean(hc2) < 0.85 * true < 0.9 * true < np.mean(ours) < 1.1 * true


def test_small_groups_keep_their_own_variances():
    rng, groups = np.random.default_rng(2), np.arange(200) % 40
    y = rng.normal(size=200) * np.exp(rng.normal(size=40))[groups]
    fit = hd.fit(np.eye(40)[groups], y, hd.L2(), intercept=False)
    assert_allclose(fit.bse, stats.sem(y.reshape(5, 40)))
    assert_allclose(fit.df, 4, rtol=0.05)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_covariance_ignores_the_order_of_rows_and_columns(loss):
    rng = np.random.default_rng(3)
    designs = [np.eye(100)[np.arange(300) % 100, 1:], rng.normal(size=(300, 90))]
    for X in [*designs, rng.normal(size=(9000, 4))]:
        y = rng.standard_t(3, len(X)) * np.exp(X[:, 0] / 2)
        rows, columns = rng.permutation(len(X)), rng.permutation(X.shape[1])
        for cov_type in ("robust", "iid"):
            fit = hd.fit(X, y, loss, cov_type=cov_type)
            other = hd.fit(X[rows][:, columns], y[rows], loss, cov_type=cov_type)
            assert_allclose(other.bse[1:], fit.bse[1:][columns], rtol=1e-6)
            assert_allclose(other.df[1:], fit.df[1:][columns], rtol=1e-6)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("p", [3, 150, 225])
def test_the_matrix_is_definite_and_agrees_with_the_tests(loss, p):
    rng = np.random.default_rng(p)
    X = np.cumsum(rng.normal(size=(300, p)), axis=1) + 50
    fit = hd.fit(X, rng.normal(size=300) * np.abs(X[:, 0] - 50), loss)
    matrix, contrasts = fit.cov_params(), rng.normal(size=(20, p + 1))
    assert_allclose(np.diag(matrix), fit.bse**2)
    np.linalg.cholesky(matrix)
    ratios = np.sqrt(np.diag(contrasts @ matrix @ contrasts.T)) / fit.t_test(contrasts).sd
    assert np.median(np.abs(np.log(ratios))) < (1e-6 if p == 3 else 0.25)


@pytest.mark.parametrize("loss", [hd.L2(), hd.Huber(1.0)])
@pytest.mark.parametrize("count", [3, 60])
def test_joint_tests_hold_their_level(loss, count):
    rng, tests = np.random.default_rng(count), []
    for _ in range(200):
        X = rng.normal(size=(200, 60))
        fit = hd.fit(X, rng.normal(size=200) * np.exp(X[:, 0] / 2), loss)
        tests.append(fit.f_test(np.eye(61)[1 : count + 1]))
    assert covered([test.pvalue for test in tests]) > 0.91
    for test in tests:
        assert test.pvalue == pytest.approx(stats.f.sf(test.fvalue, count, test.df_denom))
    assert hd.fit(X, X[:, 1] + rng.normal(size=200), loss).f_test(["x0", "x1"]).pvalue < 1e-6


@pytest.mark.parametrize("loss", [None, hd.L1(), hd.Quantile(0.9)])
def test_predictions_cover_rich_and_poor_alike(loss):
    rng, thirds = np.random.default_rng(4), []
    for _ in range(40):
        income = rng.lognormal(6.8, 0.43, 1135)
        income[235:].sort()
        food = 90 + income * rng.normal(0.55, 0.11, 1135)
        low, high = hd.fit(income[:235], food[:235], loss).predict_interval(income[235:]).T
        thirds.append(((low < food[235:]) & (food[235:] < high)).reshape(3, -1).mean(axis=1))
    assert_allclose(np.mean(thirds, axis=0), 0.95, atol=0.02)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("factors", [1, 2])
def test_absorbed_effects_count_as_dummies_do(loss, factors):
    rng = np.random.default_rng(5)
    firm, year = np.arange(420) // 7, np.arange(420) % 7
    X, w = rng.normal(size=(420, 2)), rng.uniform(0.5, 2, 420)
    y = X[:, 0] + rng.normal(size=60)[firm] + rng.standard_t(4, 420) / np.sqrt(w)
    dummies = np.column_stack(
        [X, np.eye(60)[firm, 1:], np.eye(7)[year, 1:][:, : 6 * (factors - 1)]]
    )
    labels = [firm, year][:factors]
    for options in ({"cov_type": "iid"}, {"cluster": False}, {"cluster": firm}):
        fit = hd.fit(X, y, loss, weights=w, absorb=labels, **options)
        peer = hd.fit(dummies, y, loss, weights=w, **options)
        assert_allclose(fit.leverage, peer.leverage)
        assert_allclose(fit.bse, peer.bse[1:3], rtol=0.03)
    assert fit.kappa == peer.kappa
    limits = fit.predict_interval(X[:9], absorb=[codes[:9] for codes in labels])
    assert_allclose(limits, peer.predict_interval(dummies[:9]), atol=0.15)


def test_bad_options_are_named():
    x = np.arange(20.0)
    for options, message in [
        ({"cov_type": "HC3"}, '"robust" or "iid"'),
        ({"cov_type": "iid", "cluster": x % 4}, "leave out"),
        ({"cluster": 0 * x}, "one cluster"),
    ]:
        with pytest.raises(ValueError, match=message):
            hd.fit(x, np.sin(x), **options)
