"""Execute a jupytext script in this interpreter's kernel, and save it as HTML."""

import sys
from pathlib import Path

import jupytext
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbconvert import HTMLExporter


def main(script: str, output: str) -> None:
    notebook = jupytext.read(script)
    # With no folders to search, a user's own "python3" kernel cannot stand in for this one.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    resources = {"metadata": {"path": str(Path(script).parent), "name": Path(script).stem}}
    client = NotebookClient(notebook, km=kernel, resources=resources)
    client.execute(cleanup_kc=True)
    html, _ = HTMLExporter().from_notebook_node(notebook, resources)
    Path(output).write_text(html, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
