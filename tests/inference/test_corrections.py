"""For each correction and constant of the inference, a case that fails without it."""

import numpy as np
import pytest
from scipy import stats

import hdrobust as hd
from hdrobust.simulation.real_data import widened_dataset


def fits(design, errors, loss, count, **options):
    rng = np.random.default_rng(0)
    return [hd.fit(design(rng), errors(rng), loss, **options) for _ in range(count)]


def gaussian(p):
    return lambda rng: rng.normal(size=(300, p))


def normal(rng):
    return rng.normal(size=300)


def groups(size):
    return lambda rng: np.eye(300 // size)[np.arange(300) // size]


def coverage(fits):
    return np.mean([fit.pvalues[1:] > 0.05 for fit in fits])


def widths(design, loss, count, **options):
    """Of the robust intervals over those for equal errors, for each slope of each fit."""
    both = (fits(design, normal, loss, count, cov_type=c, **options) for c in ("robust", "iid"))
    robust, iid = (np.diff([fit.conf_int()[1:] for fit in each]) for each in both)
    return robust / iid


def test_the_window_is_wide_enough_to_steady_l1():
    found = fits(gaussian(3), normal, hd.L1(), 40, cov_type="iid")
    assert np.median([fit.df[1] for fit in found]) > 25


def test_the_bandwidth_grows_with_the_fits_error():
    found = fits(gaussian(225), normal, hd.L1(), 30, cov_type="iid")
    assert np.std(np.log([fit.risk for fit in found])) < 0.65


def test_part_of_the_steps_noise_is_harmless():
    found = fits(gaussian(225), normal, hd.L1(), 30, cov_type="iid")
    assert np.median([fit.df[1] for fit in found]) > 9


def test_the_window_spares_the_edges_of_bounded_errors():
    loss, uniform = hd.optimal_loss(stats.uniform(), 0.1), lambda rng: rng.uniform(size=300)
    assert coverage(fits(gaussian(30), uniform, loss, 30, cov_type="iid")) > 0.925


def test_the_nudge_is_large_enough_to_steady_small_groups():
    found = fits(groups(3), normal, hd.L1(), 30, intercept=False, cov_type="iid")
    assert np.std(np.log([fit.bse[0] for fit in found])) < 0.2


@pytest.mark.parametrize(
    ("loss", "p", "limit"), [(hd.L2(), 225, 1.12), (hd.L1(), 150, 1.06), (hd.L1(), 225, 1.15)]
)
def test_robust_intervals_cost_little_under_equal_errors(loss, p, limit):
    """They do with the whole step from HC2, with unmixed curvatures, or without the rescaling."""
    assert 0.97 < widths(gaussian(p), loss, 8).mean() < limit


def test_no_variance_falls_far_below_hc2s():
    found = fits(gaussian(270), lambda rng: rng.standard_t(3, 300), hd.L2(), 10)
    assert all(fit.bse[1:].min() > 0.4 * np.median(fit.bse) for fit in found)


def test_rows_of_high_leverage_lean_on_the_model():
    assert widths(lambda rng: rng.lognormal(size=(300, 30)), hd.L2(), 15).mean() < 1.2


@pytest.mark.parametrize("name", ["anes96", "fair"])
def test_rows_of_very_high_leverage_lean_on_the_typical_size(name):
    X = widened_dataset(name, 300, 225)
    assert 0.85 < np.nanmedian(widths(lambda _: X, hd.L1(), 4)) < 1.06


def test_small_groups_follow_their_own_size():
    sizes = np.where(np.arange(300) // 5 % 6 == 1, 3.0, 1.0)
    found = fits(groups(5), lambda rng: sizes * normal(rng), hd.L1(), 20, intercept=False)
    assert np.mean([fit.pvalues[1::6] > 0.05 for fit in found]) > 0.87


def test_a_pair_gives_one_degree_of_freedom():
    assert coverage(fits(groups(2), normal, hd.Huber(1.5), 5, intercept=False)) > 0.92


def test_a_fit_of_noise_is_not_taken_for_a_spread():
    found = fits(gaussian(30), lambda rng: rng.standard_t(3, 300), hd.Quantile(0.9), 80)
    assert sum(bool(fit._analysis.spread.terms) for fit in found) <= 3
