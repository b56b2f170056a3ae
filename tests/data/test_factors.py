"""Clusters, absorbed factors and sparse matrices, as the data layer hands them on."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import hdrobust as hd
from hdrobust.data import Factor, read
from hdrobust.data.factors import MOST_DUMMIES
from hdrobust.solvers import solve


def panel(firms, years=4, seed=0):
    rng = np.random.default_rng(seed)
    firm, year = np.divmod(rng.permutation(firms * years), years)
    table = pd.DataFrame({"firm": [f"f{i}" for i in firm], "year": 2000 + year})
    x = rng.normal(size=len(table))
    return table.assign(x=x, y=x + rng.normal(size=firms)[firm] + rng.normal(size=len(table)))


def labels(factor):
    return factor.levels[factor.codes].tolist()


def test_every_way_to_give_factors():
    table = panel(6)
    x, y, both = table.x.to_numpy(), table.y.to_numpy(), table[["firm", "year"]]
    for inputs in [
        read("y ~ x | firm + year", table),
        read("y ~ x - 1 | C(firm) + year + firm", table),
        read("y ~ x | firm", table, absorb="year"),
        read("y ~ x", table, absorb=("firm", "year")),
        read(table.drop(columns="y"), y, absorb=["firm", "year"]),
        read(table[["x"]], y, absorb=both),
        read(x, y, absorb=both.to_numpy()),
        read(x, y, absorb=[table.firm.tolist(), table.year]),
        read(x, y, absorb=both.to_dict("list")),
        read(np.c_[np.ones(24), x], y, absorb=both),
    ]:
        assert [labels(factor) for factor in inputs.absorbed] == both.T.to_numpy().tolist()
        assert not inputs.intercept and len(inputs.names) == 1
        assert_allclose(inputs.X[:, 0], x)
    for given in (table.firm, table.firm.tolist(), table.firm.to_numpy(str), table[["firm"]]):
        assert labels(read(x, y, cluster=given).clusters) == table.firm.tolist()


def test_crossed_factors():
    table = panel(6).assign(late=lambda frame: frame.year > 2001)
    inputs = read("y ~ x | firm:late", table)
    assert labels(inputs.absorbed[0]) == list(zip(table.firm, table.late, strict=True))
    assert_allclose(inputs.new_rows(table[3:6]).codes[0], inputs.absorbed[0].codes[3:6])


def test_refusals():
    table = panel(6)
    x, y = table.x.to_numpy(), table.y.to_numpy()
    calls = {
        "names a column, but X is an array": lambda: read(x, y, cluster="firm"),
        "no column named frim": lambda: read("y ~ x", table, absorb="frim"),
        "each of the 24 rows": lambda: read(x, y, absorb=[1, 2, 3]),
        "one set of labels, not 2": lambda: read(x, y, cluster=table[["firm", "year"]]),
        "one cluster": lambda: read(x, y, cluster=np.zeros(24)),
        "index of cluster": lambda: read("y ~ x", table, cluster=table.firm[::-1]),
        "index of absorb": lambda: read("y ~ x", table, absorb=["year", table.firm[::-1]]),
        "cluster has nan in row 23": lambda: read(x, y, cluster=[*table.firm[:-1], np.nan]),
        "absorb has nan in row 0": lambda: read(x, y, absorb=np.r_[np.nan, table.year[1:]]),
        "penalised fit cannot": lambda: read("y ~ x | firm", table, penalised=True),
        "cannot be absorbed": lambda: read("y ~ 1 | poly(x, 2)", table),
    }
    for message, call in calls.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_rows_alone_in_a_level_are_dropped_until_none_is():
    # Row 5 is alone in b; then row 4 is in a, and then row 6 in b. Row 8's partner has no weight.
    a, b = [0, 0, 1, 1, 2, 2, 1, 3, 3], [0, 1, 0, 1, 2, 3, 2, 0, 1]
    x, weights = np.arange(9.0), np.r_[np.ones(7), 0, 1]
    inputs = read(x, x**2, absorb=[a, b], weights=weights, cluster=a)
    assert inputs.dropped_rows == [4, 5, 6, 7, 8] and "5 of 9 rows" in inputs.remarks[0]
    assert [factor.levels.tolist() for factor in (*inputs.absorbed, inputs.clusters)] == [
        [0, 1]
    ] * 3


def test_new_rows_get_the_codes_of_their_levels():
    table = panel(6)
    by_name = read("y ~ x | firm", table, absorb="year")
    by_value = read(table.x.to_numpy(), table.y.to_numpy(), absorb=[table.firm, table.year])
    new, expected = table[5:8], [factor.codes[5:8] for factor in by_name.absorbed]
    assert_allclose(by_name.new_rows(new.astype({"year": float})).codes, expected)
    assert_allclose(by_value.new_rows(new.x, [new.firm, new.year]).codes, expected)
    assert_allclose(by_value.new_rows(new.x, new[["year", "firm"]]).codes, expected)
    with pytest.raises(ValueError, match="category 1999 of year"):
        by_name.new_rows(new.assign(year=1999))
    with pytest.raises(ValueError, match="labels for firm, year: pass absorb="):
        by_value.new_rows(new.x)


def test_a_derived_factor_is_not_looked_up_by_the_name_that_it_inherits():
    table = panel(6).assign(year=lambda frame: frame.year - 2000)
    assert read("y ~ x", table, absorb=table.year).new_rows(table).codes
    inputs = read("y ~ x", table, absorb=table.year // 2)
    with pytest.raises(ValueError, match="pass absorb="):
        inputs.new_rows(table[table.year < 2])
    assert_allclose(inputs.new_rows(table, table.year // 2).codes[0], table.year // 2)


def test_a_category_too_long_for_dummies_is_absorbed():
    table = pd.DataFrame({"y": 0.0, "g": np.arange(400_000) % MOST_DUMMIES})
    assert len(read("y ~ C(g)", table).absorbed[0].levels) == MOST_DUMMIES


def test_a_large_category_is_absorbed_where_it_can_be():
    small, large = panel(MOST_DUMMIES), panel(MOST_DUMMIES + 1)
    assert len(read("y ~ x + C(firm)", small).names) == MOST_DUMMIES + 1
    X = large[["x", "firm"]].astype({"firm": "category"})
    for inputs in [read("y ~ x + C(firm)", large), read("y ~ . - year", large), read(X, large.y)]:
        assert inputs.names == ["x"] and labels(inputs.absorbed[0]) == large.firm.tolist()
        assert inputs.remarks == ["firm has 301 levels, so its effects are absorbed."]
        assert_allclose(inputs.new_rows(large[:3]).codes[0], inputs.absorbed[0].codes[:3])
    assert not read("y ~ x + C(firm)", large, penalised=True).absorbed
    assert not read("y ~ x + C(firm, Treatment('f7'))", large).absorbed
    assert len(read("y ~ C(year) + C(firm) - 1", large).names) == 3


def test_memory_does_not_grow_with_the_levels():
    table = panel(5000)
    read("y ~ x + C(firm)", table[table.firm == "f0"])  # the imports
    tracemalloc.start()
    read("y ~ x + C(firm)", table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * table[["x", "y"]].to_numpy().nbytes


def indicators(codes):
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("first", [0, 1])
def test_sparse_indicators_become_factors_that_span_the_same_space(intercept, first):
    rng = np.random.default_rng(5)
    n = 1600
    a, b = rng.permutation(n) % 320, rng.permutation(n) % 310
    treated, x, y = (a % 7 == 3) & (b < 150), rng.normal(size=n), rng.normal(size=n)
    parts = [treated[:, None], indicators(a)[:, first:], indicators(b)[:, 1:], x[:, None]]
    X = sparse.hstack([sparse.csr_array(part) for part in parts], format="csc")
    inputs = read(X, y, intercept=intercept)
    if first and not intercept:
        assert not inputs.absorbed and inputs.X.shape == X.shape
        return
    assert inputs.names == ["x0", f"x{X.shape[1] - 1}"]
    codes = [factor.codes for factor in inputs.absorbed]
    dense = np.c_[np.ones((n, int(intercept))), X.toarray()]
    expected = np.linalg.lstsq(dense, y)[0][[int(intercept), -1]]
    assert_allclose(solve(inputs.X, y, hd.L2(), absorb=codes).params, expected)
    for new in (X[:4], X[:4].toarray()):
        assert_allclose(inputs.new_rows(new).codes, [each[:4] for each in codes])
    with pytest.raises(ValueError, match="indicators"):
        inputs.new_rows(2 * X[:4])


def test_a_sparse_matrix_is_not_made_dense_beyond_the_limit():
    X = sparse.eye_array(100_000, 50_000, format="csr")
    with pytest.raises(ValueError, match="the sparse X would bring"):
        read(2 * X, np.zeros(100_000))
    X = sparse.vstack([sparse.eye_array(50_000)] * 2)
    assert len(read(X, np.zeros(100_000)).absorbed[0].levels) == 50_000


@pytest.mark.parametrize("loss", [hd.L2(), hd.Huber(1.0)])
def test_an_absorbed_category_fits_and_predicts_as_its_dummies_do(loss):
    table = panel(MOST_DUMMIES + 1).assign(late=lambda frame: frame.firm > "f2")
    terms = "y ~ x + C(year) + C(late) + "
    fit = hd.fit(terms + "C(firm)", table, loss)
    dummies = hd.fit(terms + "C(firm, Treatment)", table, loss)
    assert fit.dropped_columns == dummies.dropped_columns == ["C(late)[T.True]"]
    assert_allclose(fit.params, dummies.params[fit.names], atol=1e-6)
    assert_allclose(fit.predict(table[40:10:-1]), fit.fittedvalues[40:10:-1], atol=1e-9)
    with pytest.raises(ValueError, match=r"needs C\(late\)"):
        fit.predict(table[:1].assign(late=~table.late[:1]))


@pytest.mark.parametrize("offset", [0, -7, 2**63 - 40, -(2**63)])
@pytest.mark.parametrize("container", [np.array, pd.Series])
def test_close_integers_are_coded_as_sorting_would(offset, container):
    labels = offset + 3 * np.random.default_rng(0).integers(0, 12, 50)
    factor = Factor.from_labels("id", container(labels))
    levels, codes = np.unique(labels, return_inverse=True)
    assert (factor.levels.tolist(), factor.codes.tolist()) == (levels.tolist(), codes.tolist())
