"""A replicate's folder must be named after every file of the library that computing it runs."""

import sys
from pathlib import Path

import pytest

from hdrobust.simulation import Cell, Method, Model, fingerprint
from hdrobust.simulation.replicates import OK, run_replicates


@pytest.mark.parametrize(
    "method",
    [
        Method("l1"),
        Method("power(1.5)", measure="residuals"),
        Method("huber(1)", penalty="lasso(0.5)"),
        Method("huber(1)", engine="statsmodels"),
        Method("optimal", measure="direction"),
        Method("auto", measure="intervals"),
        Method("l1", measure="intervals"),
        Method("l2", measure="jackknife"),
    ],
    ids=lambda method: f"{method.loss}-{method.measure}-{method.engine}",
)
def test_the_fingerprint_covers_the_code_that_runs(method, monkeypatch):
    covered, ran = set(), set()
    monkeypatch.setattr(fingerprint, "_contents", lambda path: covered.add(path) or "")
    monkeypatch.setattr(fingerprint, "code_fingerprint", fingerprint.code_fingerprint.__wrapped__)
    fingerprint.method_fingerprint.__wrapped__(method)

    def record(frame, event, _):
        if frame.f_code.co_name != "<module>" and frame.f_code.co_argcount:
            ran.add(frame.f_code.co_filename)

    cell = Cell(Model("laplace", signal="norm"), 40, 11)
    sys.setprofile(record)
    try:
        rows = run_replicates(cell, {method: [0]}, seed=1)
    finally:
        sys.setprofile(None)
    assert rows[method][0]["status"] == OK
    ours = {path for path in map(Path, ran) if path.is_relative_to(fingerprint.LIBRARY)}
    assert len(ours) > 5
    assert ours - covered <= {fingerprint.LIBRARY / "__init__.py"}
