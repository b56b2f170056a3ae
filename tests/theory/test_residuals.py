import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import hdrobust as hd

X = np.array([-3, -1, -0.2, 0, 0.4, 1.5])


def test_least_squares_residuals_are_normal():
    limit = hd.risk(hd.L2(), stats.norm(), 0.36)
    law = stats.norm(0, 0.8)
    assert_allclose(limit.residual_cdf(X), law.cdf(X), rtol=1e-10)
    assert_allclose(limit.residual_pdf(X), law.pdf(X), rtol=1e-10)
    assert_allclose(limit.residual_quantile([0.01, 0.7]), law.ppf([0.01, 0.7]), rtol=1e-10)
    assert_allclose(limit.prediction_error_cdf(X), stats.norm.cdf(0.8 * X), rtol=1e-10)


@pytest.mark.parametrize("loss", [hd.Quantile(0.8), hd.Huber(0.5), hd.Power(3)], ids=repr)
def test_residuals_follow_the_prox_of_z(loss):
    limit = hd.risk(loss, stats.expon(), 0.3, True, [0.5, 2], [0, 1, 1], scales=[1, 2])
    rng, size = np.random.default_rng(0), 400_000
    radius, weight, scale = (rng.choice(values, size) for values in ([0.5, 2], [0, 1, 1], [1, 2]))
    z = scale * rng.exponential(size=size) - limit.intercept
    z += radius * np.sqrt(limit.r2) * rng.standard_normal(size)
    residuals = loss.prox(z, limit.c * radius**2 * weight)
    assert_allclose(limit.residual_cdf(X), (residuals[:, None] <= X).mean(axis=0), atol=0.003)
    slope = (limit.residual_cdf(0.7 + 1e-5) - limit.residual_cdf(0.7 - 1e-5)) / 2e-5
    assert limit.residual_pdf(0.7) == pytest.approx(slope, rel=1e-6)


def test_a_share_kappa_of_l1_residuals_is_zero():
    limit = hd.risk(hd.L1(), stats.t(3), 0.3)
    assert_allclose(
        limit.residual_cdf([-np.inf, -1e-14, 0, np.inf]), [0, 0.35, 0.65, 1], atol=1e-10
    )
    assert limit.residual_quantile(0.4) == 0


def test_recovered_residuals_are_the_errors():
    limit = hd.risk(hd.L1(), hd.GaussianMixture([0.9, 0.1], [0, 0], [0, 1]), 0.2)
    assert_allclose(limit.residual_cdf(X), 0.9 * (X >= 0) + 0.1 * stats.norm.cdf(X), atol=1e-10)


def test_a_fitted_quantile_under_covers():
    limit = hd.risk(hd.Quantile(0.9), stats.norm(), 0.1, intercept=True)
    assert limit.prediction_error_cdf(0) == pytest.approx(0.857, abs=5e-4)


def test_a_curve_has_no_single_residual_law():
    with pytest.raises(ValueError, match="single kappa"):
        hd.risk(hd.L1(), stats.norm(), [0.1, 0.2]).residual_cdf(0)
