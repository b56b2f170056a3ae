"""Draw one figure as PDF and PNG, and write the plotted numbers as CSV."""

import json
import sys
from importlib import import_module
from pathlib import Path

import matplotlib.style

from hdrobust.cli.output import write_csv
from workflow.scripts.figures.canvas import Source


def main(spec: str, style: str, pdf: str, png: str, csv: str) -> None:
    matplotlib.style.use(style)
    source = Source(**json.loads(spec))
    figure, numbers = import_module(f"workflow.scripts.figures.{source.kind}").draw(source)
    figure.savefig(pdf, metadata={"CreationDate": None})
    figure.savefig(png)
    write_csv(Path(csv), numbers.to_dict("records") or [dict.fromkeys(numbers)])


if __name__ == "__main__":
    main(*sys.argv[1:])
