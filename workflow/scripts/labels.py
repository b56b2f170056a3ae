"""Names for models and methods in figures and captions, as plain text."""

import pandas as pd

NAMES = {
    "norm": "Gaussian",
    "laplace": "double exponential",
    "expon": "exponential",
    "l1": "L1",
    "l2": "L2",
    "huber": "Huber",
    "best_huber": "best Huber",
    "auto": "chosen loss",
}


def name(spelling: str) -> str:
    head, bracket, rest = spelling.partition("(")
    return NAMES.get(head, head) + bracket + rest


def labelled(table: pd.DataFrame, everything: pd.DataFrame) -> pd.DataFrame:
    """Add the columns `model` and `method`, which name whatever varies in `everything`."""
    errors_vary = everything.groupby("case").errors.nunique().max() > 1
    engines_vary = everything.groupby("case").engine.nunique().max() > 1
    models = [
        ", ".join(filter(None, [case, f"{name(errors)} errors" * bool(errors_vary or not case)]))
        for case, errors in zip(table.case, table.errors, strict=True)
    ]
    methods = [
        name(loss) + f", {engine}" * bool(engines_vary)
        for loss, engine in zip(table.loss, table.engine, strict=True)
    ]
    return table.assign(model=models, method=methods)
