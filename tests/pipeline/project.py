"""A copy of the repository to build in, so that no test touches a user's own results."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import yaml

from hdrobust.cli.init import pipeline_files

REPOSITORY = Path(__file__).parents[2]
SUMMARY = "results/tables/tiny/summary.csv.gz"
PDFS = ("paper/paper.pdf", "paper/supplement.pdf")
TINY = {"n": 30, "kappa": [0.2, 0.5], "replicates": 6, "errors": "laplace", "losses": ["l1", "l2"]}

needs_tex = pytest.mark.skipif(
    not (shutil.which("latexmk") or shutil.which("tectonic")), reason="needs latexmk or Tectonic"
)


class Project:
    def __init__(self, folder):
        self.folder = Path(folder)

    @classmethod
    def create(cls, folder):
        project = cls(folder)
        for file in [*pipeline_files(REPOSITORY), "run", "environment.yml"]:
            (project / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(REPOSITORY / file, project / file)
        # With its times and caches, so that Numba need not compile again.
        shutil.copytree(REPOSITORY / "src", project / "src")
        (project / ".venv").symlink_to(sys.prefix)
        project.configure()
        return project

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder, symlinks=True))

    def __truediv__(self, name):
        return self.folder / name

    def configure(self, tiny=(), others=(), **settings):
        """Write an overlay that keeps only the experiment `tiny`, and any others that are given."""
        experiments = {"tiny": TINY | dict(tiny), **dict(others)}
        overlay = {"experiments": experiments, "only": list(experiments), **settings}
        (self / "overlay.yaml").write_text(yaml.safe_dump(overlay))

    def append(self, file, text="\n# edited\n"):
        """Edit a file but keep its date, as restoring a backup would."""
        before = (self / file).stat()
        with (self / file).open("a") as opened:
            opened.write(text)
        os.utime(self / file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def start(self, *arguments, command="paper", under=()):
        program = ["-m", "snakemake", "--cores", "1"] if command is None else ["run", command]
        return subprocess.Popen(
            [*under, sys.executable, *program, *arguments, "--configfile", "overlay.yaml"],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self / "src")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, fails=False, **how):
        """The output of ./run, or with command=None that of plain Snakemake."""
        process = self.start(*arguments, **how)
        output, _ = process.communicate()
        assert bool(process.returncode) == fails, output
        return output

    def plan(self, *arguments):
        """How many jobs of each rule a build would run."""
        output = self.run(*arguments, "--dry-run")
        return Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))

    def new_replicates(self):
        return json.loads((self / "results/logs/build.json").read_text())["replicates"]

    def contents(self, *patterns):
        files = sorted(file for pattern in patterns for file in self.folder.glob(pattern))
        assert files
        return {str(file.relative_to(self.folder)): file.read_bytes() for file in files}

    def replicates(self):
        return self.contents("results/replicates/*/*/*.csv")

    def batch_times(self):
        return {name: (self / name).stat().st_mtime_ns for name in self.replicates()}

    def pages(self, pdf):
        from pypdf import PdfReader

        return [" ".join(page.extract_text().split()) for page in PdfReader(self / pdf).pages]
