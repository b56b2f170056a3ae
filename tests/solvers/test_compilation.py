"""The quantile solver before Numba has compiled it, and where nothing can be cached."""

import os
import subprocess
import sys

import numpy as np
import pytest
from solvers.hard_problems import DESIGNS, ERRORS, draw, violation

import hdrobust as hd
from hdrobust.solvers import solve
from hdrobust.solvers.quantile import admm, basis, certificate, pivots, scaling, sifting

FITS = """
import numpy as np, hdrobust as hd
from numba.core.event import install_recorder
X = np.random.default_rng(0).standard_normal((200, 6))
with install_recorder("numba:compile") as events:
    print(hd.fit(X[:, 1:], X[:, 0], hd.L1()).objective, hd.fit(X[:, 1:], X[:, 0]).nobs)
print(len(events.buffer))
"""


@pytest.mark.parametrize("writable", [True, False])
def test_small_fits_on_first_use_compile_nothing(writable, tmp_path):
    folder = tmp_path / "cache"
    if not writable:
        folder.touch()  # Even the superuser can make no folder inside a file.
    settings = {
        "NUMBA_CACHE_DIR": str(folder),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    printed = subprocess.check_output([sys.executable, "-c", FITS], env=os.environ | settings)
    objective, rows, compilations = map(float, printed.split())
    X = np.random.default_rng(0).standard_normal((200, 6))
    assert objective == pytest.approx(solve(X[:, 1:], X[:, 0], hd.L1()).objective, rel=1e-13)
    assert (rows, compilations) == (200, 0)


@pytest.mark.parametrize("errors", ERRORS)
def test_the_loops_are_right_in_python_too(errors, monkeypatch):
    for module in (admm, basis, certificate, pivots, scaling, sifting):
        for name, value in vars(module).items():
            if hasattr(value, "__wrapped__") and "solvers.quantile" in value.__module__:
                monkeypatch.setattr(module, name, value.__wrapped__)
    rng = np.random.default_rng(list(errors.encode()))
    for design in DESIGNS:
        X, y = draw(rng, 30, rng.choice([1, 5, 25]), design, errors)
        loss = hd.Quantile(rng.choice([0.5, 0.1]))
        assert violation(solve(X, y, loss), X, y, loss) < 1e-9


def test_a_small_command_does_not_load_numba(tmp_path):
    table = np.random.default_rng(0).standard_normal((300, 3))
    np.savetxt(tmp_path / "data.csv", table, delimiter=",", header="a,b,y", comments="")
    script = (
        "import sys; from hdrobust.cli import main;"
        "print(main(['fit', 'data.csv', '--response', 'y']), 'numba' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.endswith("0 False\n")
