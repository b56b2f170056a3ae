"""`hdrobust fit`: a table's fit, printed and written."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import hdrobust as hd
from hdrobust.cli import records
from hdrobust.cli.console import note
from hdrobust.cli.model import build_model, quoting_cells
from hdrobust.cli.output import Records, check_destinations, format_table, write_csv, write_json
from hdrobust.cli.records import Fitted
from hdrobust.data.files import Reading, read_new_rows, read_table
from hdrobust.progress import progress, report
from hdrobust.results import Fit
from hdrobust.results.quantiles import fit_quantiles
from hdrobust.solvers.quantile.compiled import expect_few_fits
from hdrobust.spelling import AUTO, LEARN, as_penalty, parse_loss


def run(options: Namespace) -> None:
    estimator = _estimator(options)
    _check(options)
    expect_few_fits()
    reading = Reading(
        options.sheet, options.header, options.separator, options.decimal, options.encoding
    )
    with progress(f"reading {options.file}", in_logs=True):
        table = read_table(options.file, reading)
        model = build_model(table, options)
        if options.predict:
            with _naming(options.predict):
                reading = replace(reading, sheet=None, header=None)
                new_table = read_new_rows(options.predict, reading, model.regressors)
                new_rows = model.new_rows(new_table)
            table.notes.extend(f"{options.predict}: {message}" for message in new_table.notes)
    for message in table.notes:
        note(message)

    alpha = round(1 - options.level, 15)
    with progress(f"fitting {len(model.data):,} rows", in_logs=True):
        with quoting_cells(table, "correct it, or drop such rows with --drop-missing"):
            fit: Callable[..., Fitted] = fit_quantiles if options.quantiles else hd.fit
            fitted = fit(**model.arguments, **estimator)
        report("computing the intervals")
        summary = fitted.summary(alpha)
        result = {"coefficients": records.coefficients(fitted, alpha)}
        if options.test:
            result["tests"] = records.by_level(fitted, records.t_tests, options.test, alpha)
        if options.joint_test:
            result["joint_tests"] = records.by_level(fitted, records.f_tests, options.joint_test)
        if options.predict:
            report("predicting")
            with _naming(options.predict), quoting_cells(new_table, "a prediction needs it"):
                result["predictions"] = records.predictions(fitted, new_rows, alpha)
        report("writing the results")
        _write(fitted, result, options, alpha)

    print(summary)
    titles = {"tests": "Contrasts", "joint_tests": "Joint tests"}
    if not options.predictions:
        titles["predictions"] = f"Predictions for {options.predict}"
    for key, title in titles.items():
        if key in result:
            print(f"\n{title}\n{format_table(result[key])}")


def _estimator(options: Namespace) -> dict[str, Any]:
    """Spellings are parsed before the file is read, so that a mistake costs no time."""
    if options.quantiles:
        if options.penalty is not None:
            raise ValueError("--quantiles takes no --penalty: fit each level with --loss")
        return {"quantiles": options.quantiles}
    words = {AUTO: None, LEARN: LEARN}
    word = AUTO if options.loss is None else options.loss.strip().lower()
    loss = words[word] if word in words else parse_loss(options.loss)
    penalty = as_penalty(options.penalty)
    if penalty and penalty.alpha is not None and loss is None:
        raise ValueError("a penalty's alpha is relative to the loss, so it needs --loss")
    return {"loss": loss, "penalty": penalty}


def _check(options: Namespace) -> None:
    tables = [options.csv, options.json, options.residuals, options.predictions, options.effects]
    check_destinations(tables, options.plot, inputs=[options.file, options.predict])
    if options.cluster is not None and options.cov_type == "iid":
        raise ValueError("--cov-type iid means independent errors: leave out it or --cluster")
    if options.predictions and not options.predict:
        raise ValueError("--predictions needs --predict, with the table of new rows")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Tells a fault of the new rows from one of the data."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"--predict {path}: {error}") from None


def _write(fitted: Fitted, result: dict[str, Records], options: Namespace, alpha: float) -> None:
    if options.effects:
        write_csv(options.effects, records.by_level(fitted, records.effects))
    if options.csv:
        write_csv(options.csv, result["coefficients"])
    if options.json:
        write_json(options.json, records.facts(fitted, options.level) | result)
    if options.predictions:
        write_csv(options.predictions, result["predictions"])
    if options.residuals:
        write_csv(options.residuals, records.by_level(fitted, records.residuals))
    if options.plot:
        figure = fitted.plot_diagnostics() if isinstance(fitted, Fit) else fitted.plot(alpha)
        figure.savefig(options.plot, dpi=150)
