import pandas as pd
import pytest

from workflow.scripts import latex
from workflow.scripts.claims.judge import FAILED, HOLDS, UNRESOLVED, Finding, Judge
from workflow.scripts.claims.table import latex_row
from workflow.scripts.tables import read_table, write_table

JUDGE = Judge(level=0.001, finite_size=1.7)


def cells(*means, **others):
    """At p = 100 the allowance is 0.017, and the margin is a little over 3.3 standard errors."""
    about = {"n": 500, "p": 100, "kappa": 0.2, "penalty": "", "replicates": 1000, "failed": 0}
    return pd.DataFrame({"mean": means} | about | {"predicted": 1.0, "se": 0.001} | others)


@pytest.mark.parametrize(
    ("mean", "verdict"),
    [
        (1.0, HOLDS),
        (1.02, HOLDS),
        (1.021, FAILED),
        (0.997, HOLDS),
        (0.996, FAILED),
        (float("nan"), FAILED),
    ],
)
def test_a_risk_gets_its_margin_and_an_upward_allowance_and_no_more(mean, verdict):
    assert JUDGE.risk_agrees(cells(mean)).verdict == verdict


def test_one_bad_cell_fails_the_claim_and_is_the_one_shown():
    found = JUDGE.risk_agrees(cells(1.0, 1.1, 1.01))
    assert (found.verdict, found.simulated, found.cells) == (FAILED, 1.1, 3)
    assert r"\textbf{FAILED}" in latex_row("claim", found)


def test_a_failed_fit_fails_the_claim():
    assert JUDGE.risk_agrees(cells(1.0, failed=1)).verdict == FAILED


@pytest.mark.parametrize(
    ("means", "predicted", "verdict"),
    [
        ((1.1, 0.999), 1.1, HOLDS),
        ((1.1, 0.99), 1.1, FAILED),
        ((1.001,), 1.1, UNRESOLVED),
        ((1.1,), 0.9, FAILED),
    ],
)
def test_inequalities(means, predicted, verdict):
    assert JUDGE.exceeds(cells(*means, predicted=predicted), 1.0).verdict == verdict


def test_two_fits_that_coincide_leave_an_inequality_unresolved():
    assert JUDGE.exceeds(cells(1.0, se=0.0), 1.0).verdict == UNRESOLVED


@pytest.mark.parametrize(
    ("mean", "right", "wrong"),
    [
        (0.94, HOLDS, FAILED),
        (0.934, UNRESOLVED, UNRESOLVED),
        (0.93, FAILED, HOLDS),
        (0.99, FAILED, HOLDS),
    ],
)
def test_coverage(mean, right, wrong):
    assert JUDGE.covers(cells(mean)).verdict == right
    assert JUDGE.covers(cells(mean), wanted=False).verdict == wrong


def test_a_row_is_rounded_to_its_standard_error():
    row = latex_row("claim", Finding(HOLDS, 1.23456, 1.23999, 0.0123, 1000, 0.5, 9))
    assert all(text in row for text in ("{1.235}", "{1.240}", "{0.012}", "& 1000 & 0.5 &"))


def test_text_stays_text():
    assert latex.text("50% & x_{1}") == r"50\% \& x\_\{1\}"
    assert r"\input" not in latex.text(r"\input{secret}")


def test_a_truncated_table_is_named(tmp_path):
    path = tmp_path / "summary.csv.gz"
    write_table(pd.DataFrame({"case": ["NA", "1"], "mean": [0.1, 1 / 3]}), path)
    assert read_table(path).to_dict("list") == {"case": ["NA", "1"], "mean": [0.1, 1 / 3]}
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"summary\.csv\.gz is damaged"):
            read_table(path)
