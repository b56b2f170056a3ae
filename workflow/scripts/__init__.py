"""The scripts that the rules run, and the code that plans them."""

import sys

# Where JupyterLab is installed, importing jsonschema would spend two seconds on this URL grammar.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
