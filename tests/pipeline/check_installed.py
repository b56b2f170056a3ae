"""On request, since it downloads packages: ./run test tests/pipeline/check_installed.py

It installs the last commit, and needs python3.11 and python3.13 on the PATH.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from pipeline.project import PDFS, REPOSITORY, SUMMARY, Project

FIT = """
import numpy as np, hdrobust as hd
X = np.random.default_rng(0).normal(size=(50, 2))
assert np.allclose(hd.fit(X, 1 + X @ [2, 3], hd.L1()).params, [1, 2, 3])
"""
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def call(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=CLEAN, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def installed(python):
    listing = call(
        python, "-m", "pip", "list", "--format=json", "--disable-pip-version-check", cwd="/"
    )
    return {package["name"].lower(): package["version"] for package in json.loads(listing)}


@pytest.fixture
def clone(tmp_path):
    call("git", "clone", REPOSITORY, "a clone", cwd=tmp_path)
    return tmp_path / "a clone"


@pytest.mark.parametrize(("python", "source"), [("python3.11", "wheel"), ("python3.13", "git")])
def test_the_installed_package_builds_the_pdfs(tmp_path, clone, python, source):
    if source == "wheel":
        call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=clone)
        url = next(tmp_path.glob("*.whl")).as_uri()
    else:
        url = f"git+{clone.as_uri()}"
    call(python, "-m", "venv", "env", cwd=tmp_path)
    programs = tmp_path / "env/bin"

    call(programs / "pip", "install", f"hdrobust @ {url}", cwd=tmp_path)
    assert not [name for name in installed(programs / "python") if "snake" in name or "jup" in name]
    call(programs / "python", "-c", FIT, cwd=tmp_path)
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{i},{i * i % 7}\n" for i in range(30)))
    assert "x" in call(programs / "hdrobust", "fit", "t.csv", "--response", "y", cwd=tmp_path)
    assert "0.5" in call(programs / "hdrobust", "risk", "--kappa", "0.5", cwd=tmp_path)

    call(programs / "pip", "install", f"hdrobust[pipeline] @ {url}", cwd=tmp_path)
    shutil.rmtree(clone)
    call(programs / "hdrobust", "init", "mine", cwd=tmp_path)
    project = Project(tmp_path / "mine")
    project.configure()
    snakemake = (programs / "snakemake", "--configfile", "overlay.yaml")
    call(*snakemake, "--cores", "2", cwd=project.folder)
    assert all(len(project.pages(pdf)) > 1 for pdf in PDFS)
    call(*snakemake, "--report", "report.html", cwd=project.folder)


def test_run_sets_up_a_fresh_clone_even_after_a_kill(clone):
    project = Project(clone)
    project.configure()
    command = ["./run", "quick", SUMMARY, "--configfile", "overlay.yaml"]
    first = subprocess.Popen(command, cwd=clone, env=CLEAN, start_new_session=True)
    while not any(clone.glob(".venv/lib/*/site-packages/numpy/__init__.py")):
        assert first.poll() is None
        time.sleep(0.02)
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()

    assert "Installing" in call(*command, cwd=clone)
    assert (project / SUMMARY).exists()
    assert "Installing" not in call(*command, cwd=clone)
    locked = (clone / "requirements.lock").read_text()
    for name, version in installed(clone / ".venv/bin/python").items():
        if name not in ("hdrobust", "pip", "setuptools"):
            assert f"\n{name.replace('_', '-')}=={version}" in locked
