"""Values that were solved independently, some in 40-digit arithmetic, and the closed forms."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import hdrobust as hd
from hdrobust.theory import closed_forms

LINES = Path(__file__).with_name("reference.jsonl").read_text().splitlines()
ROWS = [json.loads(line) for line in LINES]
KINDS = {
    "l1": hd.L1,
    "huber": hd.Huber,
    "quantile": hd.Quantile,
    "power": hd.Power,
    "ridge": hd.Ridge,
    "lasso": hd.Lasso,
    "mixture": hd.GaussianMixture,
}
L1_FORMS = {"norm": closed_forms.l1_gaussian_risk, "laplace": closed_forms.l1_laplace_risk}
KAPPA = 1 / (1 + np.geomspace(999, 1 / 999, 41))


def build(name, *arguments):
    return (KINDS.get(name) or getattr(stats, name))(*arguments)


@pytest.mark.parametrize("row", ROWS)
def test_reference_row(row):
    errors = build(*row["errors"])
    if row["loss"] == ["optimal"]:
        best = hd.optimal_loss(errors, row["kappa"], row.get("signal_norm2"))
        assert best.r2 == pytest.approx(row["r2"], rel=1e-10)
        return
    model = {key: row[key] for key in ("radii", "weights", "intercept") if key in row}
    if row.get("radii") == "halfnorm":
        model["radii"] = stats.halfnorm()
    if "penalty" in row:
        model |= {"penalty": build(*row["penalty"][:2]), "signal": row["penalty"][2]}
    limit = hd.risk(build(*row["loss"]), errors, row["kappa"], **{"intercept": False} | model)
    expected = row["r2"], row["c"], row.get("intercept_limit", 0)
    assert (limit.r2, limit.c, limit.intercept) == pytest.approx(expected, rel=1e-10, abs=0)
    assert abs(limit.r2 / row["r2"] - 1) <= limit.error + 1e-12
    if row["loss"] == ["l1"] and not model:
        assert L1_FORMS[row["errors"][0]](row["kappa"]) == pytest.approx(row["r2"], rel=1e-10)


@pytest.mark.parametrize("name", L1_FORMS)
def test_l1_curves_match_the_closed_forms(name):
    found = hd.risk(hd.L1(), build(name), KAPPA).r2
    np.testing.assert_allclose(found, L1_FORMS[name](KAPPA), rtol=1e-10)


@pytest.mark.parametrize("loss", [hd.L2(), hd.Power(2), hd.Huber(1e30)], ids=repr)
def test_least_squares(loss):
    limit = hd.risk(loss, stats.logistic(), KAPPA)
    np.testing.assert_allclose(limit.r2, closed_forms.l2_risk(KAPPA, np.pi**2 / 3), rtol=1e-10)
    np.testing.assert_allclose(limit.c, KAPPA / (1 - KAPPA), rtol=1e-10)


def test_least_squares_at_finite_size():
    designs = np.random.default_rng(0).standard_normal((20_000, 12, 3))
    risks = 2 * np.trace(np.linalg.inv(designs.mT @ designs), axis1=1, axis2=2)
    assert closed_forms.l2_finite_risk(12, 3, 2.0) == pytest.approx(risks.mean(), rel=0.015)
    assert closed_forms.l2_finite_risk(4, 3, 2.0) == np.inf
