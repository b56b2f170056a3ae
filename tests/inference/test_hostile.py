"""Awkward tables get a summary or a clear refusal, and never a warning or a crash."""

import traceback

import numpy as np
import pytest

import hdrobust as hd

LOSSES = [None, "l2", "l1", "huber", "quantile(0.7)", "power(1.5)", "learn"]


def awkward(rng):
    n, p, size = rng.choice([12, 30, 90]), rng.choice([0, 1, 2, 5, 20]), rng.choice([2, 3, 5, 12])
    unit = rng.integers(0, max(n // size, 2), n) if rng.random() < 0.5 else np.arange(n) // size
    X = rng.choice([rng.normal(size=(n, p)), rng.random((n, p)) < 0.2, rng.lognormal(0, 2, (n, p))])
    noise = rng.normal(size=n)
    y = rng.choice(
        [noise, rng.standard_cauchy(n), rng.poisson(2, n), noise * (unit % 2), noise > 1]
    )
    options = [
        {},
        {"absorb": unit},
        {"absorb": [unit, rng.integers(0, 4, n)]},
        {"absorb": unit, "cluster": False},
        {"cluster": unit},
        {"penalty": "ridge", "intercept": False},
    ][rng.integers(6)]
    if rng.random() < 0.3:
        options["weights"] = rng.exponential(size=n) ** 2 * (rng.random(n) < 0.9)
    return X * 10.0 ** rng.choice([0, -80, 80]), y * 10.0 ** rng.choice([0, -60, 60]), options


def is_our_refusal(error):
    last = traceback.extract_tb(error.__traceback__)[-1]
    return "hdrobust" in last.filename and last.line.startswith("raise")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss", LOSSES)
def test_awkward_tables(loss):
    rng, fitted = np.random.default_rng(LOSSES.index(loss)), 0
    for _ in range(150):
        X, y, options = awkward(rng)
        try:
            fit = hd.fit(X, y, loss, **options)
        except ValueError as error:
            if not is_our_refusal(error):
                raise
        else:
            assert fit.summary()
            assert np.isnan(fit.bse).sum() == len(fit.notes)
            fitted += 1
    assert fitted > 75


@pytest.mark.parametrize("loss", ["l2", "l1"])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-90, 1), (1e90, 1), (1, 1e90), (1, 1e-90)])
def test_extreme_units_change_no_degree_of_freedom(loss, x_unit, y_unit):
    rng = np.random.default_rng(0)
    X, y = rng.lognormal(size=(100, 3)), rng.normal(size=100)
    plain, scaled = hd.fit(X, y, loss), hd.fit(X * x_unit, y * y_unit, loss)
    np.testing.assert_allclose(scaled.df, plain.df, rtol=1e-6)
    np.testing.assert_allclose(scaled.pvalues, plain.pvalues, rtol=1e-6)
