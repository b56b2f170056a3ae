import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import hdrobust as hd
from hdrobust import laws


@pytest.mark.parametrize(
    ("law", "mean", "variance"),
    [
        (stats.laplace(1, 2), 1, 8),
        (stats.Normal(mu=1, sigma=2), 1, 4),
        (hd.GaussianMixture([0.5, 0.5], [0, 2], [0, 2]), 1, 3),
        ([0, 0, 3], 1, 2),
    ],
)
def test_draws_have_the_laws_moments(law, mean, variance):
    draws = laws.draw(law, (400, 500), np.random.default_rng(0))
    assert laws.variance(law) == pytest.approx(variance)
    assert draws.shape == (400, 500)
    assert (draws.mean(), draws.var()) == pytest.approx((mean, variance), rel=0.03)


def test_a_missing_variance_is_infinite():
    assert laws.variance(stats.cauchy()) == laws.variance(stats.t(2)) == np.inf


def test_a_joint_law_draws_whole_rows():
    joint = laws.JointLaw(radii=[1, 2], scales=[10, 20], probabilities=[0.2, 0.8])
    radii, weights, scales = joint.draw(10_000, np.random.default_rng(0))
    np.testing.assert_array_equal(scales, 10 * radii * weights)
    assert radii.mean() == pytest.approx(1.8, abs=0.02)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hd.GaussianMixture([0.5, 0.6], [0, 0], [1, 1]), "sum to 1"),
        (lambda: hd.GaussianMixture([1], [0, 0], [1]), "as many"),
        (lambda: hd.GaussianMixture([1], [0], [-1]), "negative"),
        (lambda: laws.JointLaw([1, 2], [1, 2, 3]), "same length"),
        (lambda: laws.JointLaw(weights=[1, -1]), "negative"),
        (lambda: laws.variance([1, np.nan]), "entry 1"),
        (lambda: laws.variance([]), "non-empty"),
        (lambda: laws.variance("laplace"), "numbers"),
    ],
)
def test_bad_laws_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_mixtures_risk_does_not_import_scipy_stats():
    script = (
        "import sys, hdrobust as hd; hd.risk(hd.L1(), hd.GaussianMixture([1], [0], [1]), 0.5);"
        "sys.exit('scipy.stats' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
