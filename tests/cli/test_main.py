import subprocess
import sys

import pytest


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "--help"], ["risk", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    call = [sys.executable, "-X", "importtime", "-m", "hdrobust", *arguments]
    result = subprocess.run(call, capture_output=True, text=True, check=True)
    assert result.stdout.startswith("usage: hdrobust")
    assert "argparse" in result.stderr
    assert "numpy" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required"),
        (["fit", "data.csv"], "--response --formula"),
        (["fit", "data.csv", "--response", "y", "--level", "95"], "such as 0.95"),
        (["fit", "data.csv", "--response", "y", "--level", "0.05"], "such as 0.95"),
        (["fit", "data.csv", "--response", "y", "--loss", "l1", "--loss", "l2"], "--loss is given"),
        (["fit", "data.csv", "--response", "y", "--response", "x"], "--response is given twice"),
        (["fit", "data.csv", "--response", "y", "--quantiles", "50"], "not between 0 and 1"),
        (["fit", "d.csv", "--response", "y", "--loss", "auto", "--quantiles", ".5"], "not allowed"),
        (["risk", "--errors", "norm", "--errors", "laplace"], "--errors is given twice"),
        (["risk", "--kappa", "nan"], "not a positive number"),
        (["risk", "--p", "2.5"], "not a whole number"),
        (["risk", "--p", "1e300", "--se", "1e10"], "not a whole number up to 1e15"),
        (["risk", "--p", "5", "--se", "1e-200"], "between 1e-100 and 1e100"),
        (["risk", "--p", "5", "--se", "1e200"], "between 1e-100 and 1e100"),
    ],
)
def test_mistyped_commands(refusal, arguments, message):
    assert message in refusal(*arguments, status=2)


@pytest.mark.parametrize(("se", "answer"), [("1e-100", "None of these"), ("1e100", "with n = 7")])
def test_extreme_standard_errors_are_honoured(command, se, answer):
    assert answer in command("risk", "--p", 5, "--se", se, "--loss", "l2").out
