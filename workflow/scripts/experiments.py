"""Turn the config into series and figures, refusing a bad entry by name before any work."""

import ast
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from hdrobust.simulation import Method, Model
from hdrobust.simulation.validation import check
from hdrobust.spelling import unknown
from workflow.scripts.figures import DEFAULT_KINDS, KINDS
from workflow.scripts.series import Series

SCHEMA = Path(__file__).parents[1] / "schemas/config.schema.yaml"
LAWS = ("entries", "radii", "weights", "scales", "signal")
MAX_REPLICATES = 10_000_000


class ConfigError(ValueError):
    pass


@dataclass(frozen=True)
class Figure:
    experiment: str
    kind: str
    title: str
    caption: str = ""
    panels: str = "model"
    pairs: list[list[str]] = field(default_factory=list)
    only: dict[str, Any] = field(default_factory=dict)


def read_config(config: dict[str, Any]) -> tuple[dict[str, list[Series]], dict[str, Figure]]:
    """Each experiment's series, and each figure, by name."""
    _check_schema(config)
    entries = {name: entry for name, entry in config["experiments"].items() if entry is not None}
    with _naming("only"):
        if absent := set(config.get("only", [])) - set(entries):
            raise ValueError(unknown("experiment", min(absent), entries))
    experiments: dict[str, list[Series]] = {}
    figures = {"example": Figure("", "example", "Maths results in California")}
    for name, entry in entries.items():
        if name not in config.get("only", entries):
            continue
        experiments[name] = []
        for case, overrides in entry.get("cases", {"": {}}).items():
            with _naming(f"experiments.{name}" + (f".cases.{case}" if case else "")):
                experiments[name] += _series(case, entry | overrides, config)
        default = {name: {"kind": DEFAULT_KINDS[experiments[name][0].method.measure]}}
        for label, spec in entry.get("figures", default).items():
            with _naming(f"experiments.{name}.figures.{label}"):
                if label.lower() in map(str.lower, figures):
                    raise ValueError("another figure has this name")
                figures[label] = _figure(name, entry, spec, experiments[name])
    return experiments, figures


@contextmanager
def _naming(entry: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        raise ConfigError(f"config entry {entry}: {error}") from None


def _check_schema(config: dict[str, Any]) -> None:
    validator = jsonschema.Draft202012Validator(yaml.safe_load(SCHEMA.read_text(encoding="utf-8")))
    for error in validator.iter_errors(config):
        with _naming(".".join(map(str, error.absolute_path)) or "at the top level"):
            if error.validator == "additionalProperties":
                known = error.schema["properties"]
                extra = next(key for key in error.instance if key not in known)
                raise ValueError(unknown("key", str(extra), known))
            raise ValueError(error.message)


def _series(case: str, entry: dict[str, Any], config: dict[str, Any]) -> Iterator[Series]:
    if lacking := [
        key for key in ("n", "kappa", "replicates", "errors", "losses") if key not in entry
    ]:
        raise ValueError(f"it needs {' and '.join(lacking)}")
    laws = {key: _spelling(entry[key]) for key in LAWS if key in entry}
    joint = json.dumps(entry["joint"], sort_keys=True) if "joint" in entry else ""
    own = {name.lower(): path for name, path in config.get("own_losses", {}).items()}
    for errors, loss, engine in product(
        dict.fromkeys(map(_spelling, _listed(entry["errors"]))),
        dict.fromkeys(map(_spelling, _listed(entry["losses"]))),
        dict.fromkeys(_listed(entry.get("engines", "hdrobust"))),
    ):
        model = Model(errors, **laws, joint=joint, correlation=entry.get("correlation", 0.0))
        method = Method(
            loss,
            penalty=_spelling(entry.get("penalty", "")),
            intercept=entry.get("intercept", False),
            engine=engine,
            measure=entry.get("measure", "risk"),
            source=own.get(loss, ""),
        )
        check(model, method)
        yield Series(case, model, method, _sizes(entry, method, config.get("limits", {})))


def _sizes(
    entry: dict[str, Any], method: Method, limits: dict[str, int]
) -> list[tuple[int, int, int]]:
    ns, counts = _listed(entry["n"]), _listed(entry["replicates"])
    if len(counts) not in (1, len(ns)):
        raise ValueError("replicates must be one number, or one for each n")
    if max(counts) > MAX_REPLICATES:
        raise ValueError(f"replicates can be at most {MAX_REPLICATES:,}")
    caps = [limits.get("replicates"), limits.get("slow_replicates") if method.is_slow else None]
    sizes: dict[tuple[int, int], int] = {}
    for (full_n, count), kappa in product(
        zip(ns, counts * len(ns), strict=False), _listed(entry["kappa"])
    ):
        if kappa >= 1 and not method.penalty:
            raise ValueError(f"kappa = {kappa} needs a penalty: without one it must be below 1")
        if round(kappa * full_n) == 0:
            raise ValueError(f"kappa = {kappa} at n = {full_n} gives p = 0")
        n = int(min(full_n, limits.get("n", full_n)))
        p = max(1, round(kappa * n))
        if p + method.intercept >= n and not method.penalty:
            raise ValueError(f"kappa = {kappa} at n = {n} gives as many coefficients as rows")
        sizes.setdefault((n, p), int(min(filter(None, [count, *caps]))))
    return [(n, p, count) for (n, p), count in sorted(sizes.items())]


def _figure(name: str, entry: dict[str, Any], spec: dict[str, Any], series: list[Series]) -> Figure:
    if spec["kind"] not in KINDS:
        raise ValueError(unknown("kind", spec["kind"], KINDS))
    only = {
        key: _spelling(value) if key in ("errors", "loss") else value
        for key, value in spec.get("only", {}).items()
    }
    pairs = [[_spelling(loss) for loss in pair] for pair in spec.get("pairs", [])]
    shown = [s for s in series if all(s.columns.get(key, only[key]) == only[key] for key in only)]
    if not shown:
        raise ValueError(f"no series of the experiment has {only}")
    measures, needs_pairs = KINDS[spec["kind"]]
    if any(s.method.measure not in measures for s in shown):
        raise ValueError(f"a {spec['kind']} figure needs the measure {' or '.join(measures)}")
    if needs_pairs and not pairs:
        raise ValueError("it needs pairs of losses, such as pairs: [[l1, l2]]")
    losses = dict.fromkeys(s.method.loss for s in shown)
    if absent := {loss for pair in pairs for loss in pair} - set(losses):
        raise ValueError(unknown("loss", min(absent), losses))
    text = {"title": entry.get("title", name), "caption": entry.get("caption", "")}
    return replace(Figure(name, **(text | spec)), only=only, pairs=pairs)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _spelling(value: str | list[float]) -> str:
    """One spelling for `T( 3 )` and `t(3)`, so that they share their draws."""
    try:
        return ast.unparse(ast.parse(str(value).strip().lower()))
    except SyntaxError:
        return str(value)  # Its parser will say what is wrong.
