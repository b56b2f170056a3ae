"""Copy the full-size paper and its headline figures to docs/published, and draw the rule graph."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

FOLDER = Path("docs/published")
FULL_CONFIG = Path("workflow/config/config.yaml")
HEADLINES = ("figure1", "figure2", "figure3", "optimal_ratios", "intervals")
FILES = ["paper/paper.pdf", "paper/supplement.pdf", *(f"figures/{name}.png" for name in HEADLINES)]


def require_full_config(config: dict[str, Any]) -> None:
    full = yaml.safe_load(FULL_CONFIG.read_text(encoding="utf-8"))
    changed = {key for key in config if config[key] != full.get(key)} - {"memory_gb"}
    if culprits := changed | ({"limits", "only"} & set(config)):
        sys.exit(
            f"Error: only the full build of {FULL_CONFIG} is published, and this one "
            f"sets {', '.join(sorted(culprits))}."
        )


def draw_rule_graph(edges: list[list[str]], path: Path) -> None:
    lines = [
        "rankdir=LR; dpi=110; nodesep=0.2; ranksep=0.35",
        'node [shape=box, style="rounded,filled", fillcolor="#e8f1f8", fontname=Helvetica]',
        'edge [color="#777777", arrowsize=0.7]',
        *(f"{before} -> {after}" for before, after in edges),
    ]
    graph = "digraph {\n" + "\n".join(lines) + "\n}"
    subprocess.run(["dot", "-Tpng", "-o", path], input=graph, text=True, check=True)


def main(edges: str, *files: str) -> None:
    if not shutil.which("dot"):
        sys.exit("The picture of the rule graph needs Graphviz: apt-get install graphviz")
    FOLDER.mkdir(parents=True, exist_ok=True)
    draw_rule_graph(json.loads(edges), FOLDER / "rule_graph.png")
    for file in files:
        shutil.copyfile(file, FOLDER / Path(file).name)


if __name__ == "__main__":
    main(*sys.argv[1:])
