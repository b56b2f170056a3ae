"""On request, as root: ./run test tests/pipeline/check_slurm.py"""

import re
from pathlib import Path

from pipeline.project import SUMMARY, Project

# This cluster keeps no accounts, and its jobs take seconds.
OPTIONS = [
    *("--profile", "workflow/profiles/slurm", "--retries", "0"),
    *("--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "3", "--seconds-between-status-checks", "3"),
]


def test_a_build_through_slurm_equals_a_local_one(tmp_path):
    local, cluster = Project.create(tmp_path / "local"), Project.create(tmp_path / "cluster")
    for project in (local, cluster):
        project.configure({"n": [30, 200], "losses": ["l1", "huber(1)", "l2"]})
    local.run("figures/tiny.csv")
    output = cluster.run(
        "figures/tiny.csv", *OPTIONS, under=[Path(__file__).with_name("with_slurm")]
    )
    jobs = re.findall(r"SLURM job \d+: (\w+), (\d+)M", output)
    assert [state for state, _ in jobs] == ["COMPLETED"] * 3, output  # predict, simulate, summarise
    assert all(1000 <= int(megabytes) < 1100 for _, megabytes in jobs)
    assert cluster.replicates() == local.replicates()
    products = (SUMMARY, "figures/tiny.*")
    assert cluster.contents(*products) == local.contents(*products)
