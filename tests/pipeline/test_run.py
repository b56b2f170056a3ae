"""The script ./run itself. check_installed.py tests its set-up."""

import re
import shutil
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement
from pipeline.project import REPOSITORY, Project


def test_an_unknown_command_lists_the_known_ones():
    done = subprocess.run([sys.executable, REPOSITORY / "run", "papr"], capture_output=True)
    assert done.returncode == 2
    assert b"quick" in done.stdout


def test_the_lock_meets_every_requirement_and_names_no_address():
    lock = (REPOSITORY / "requirements.lock").read_text()
    assert not re.search("://|^-", lock, re.MULTILINE)
    locked = dict(re.findall(r"^([\w-]+)==(\S+)", lock, re.MULTILINE))
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    for requirement in (Requirement(line) for group in groups for line in group):
        if requirement.name != "hdrobust":
            assert locked[requirement.name] in requirement.specifier


def test_without_tex_the_figures_are_built_and_the_last_line_installs_it(tmp_path, monkeypatch):
    project = Project.create(tmp_path / "project")
    (tmp_path / "bin").mkdir()
    for program in ("bash", "cksum", "tee", "which"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    output = project.run("--until", "figure")
    assert (project / "figures/tiny.pdf").exists()
    assert re.match(r"The PDFs need TeX.*install .*tectonic$", output.splitlines()[-1])
