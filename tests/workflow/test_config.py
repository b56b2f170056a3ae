from pathlib import Path

import pytest
import yaml

from workflow.scripts.experiments import ConfigError, read_config

ROOT = Path(__file__).parents[2]
ENTRY = {"n": 50, "kappa": 0.2, "replicates": 4, "errors": "norm", "losses": ["l1", "l2"]}


def config(entry, **top):
    verdicts = {"level": 0.001, "finite_size": 1.7}
    return {"seed": 1, "verdicts": verdicts, "experiments": {"trial": ENTRY | entry}} | top


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"replicats": 3}, "trial: unknown key 'replicats': did you mean 'replicates'"),
        ({"cases": {"a": {"radi": "norm"}}}, "trial.cases.a: unknown key 'radi'"),
        ({"kappa": [0.5, 1.0]}, "trial: kappa = 1.0 needs a penalty"),
        ({"kappa": 0.001}, "trial: .* gives p = 0"),
        ({"kappa": 0}, "trial.kappa"),
        ({"kappa": float("nan")}, "trial"),
        ({"kappa": "1e-1"}, "trial.kappa"),
        ({"kappa": 0.995}, "as many coefficients as rows"),
        ({"replicates": [4, 5]}, "one for each n"),
        ({"losses": "hubr(1)"}, "did you mean 'huber'"),
        ({"errors": "__import__('os')"}, "trial: the law"),
        ({"penalty": "ridge(1)"}, "needs a signal"),
        ({"entries": "cauchy"}, "finite, non-zero variance"),
        ({"weights": "norm"}, "negative"),
        ({"losses": "power(3)", "engines": "statsmodels"}, "cannot fit power"),
        ({"figures": {"f": {"kind": "ratio"}}}, "figures.f: it needs pairs"),
        ({"figures": {"f": {"kind": "ratio", "pairs": [["l1", "l3"]]}}}, "unknown loss 'l3'"),
        ({"figures": {"f": {"kind": "values", "only": {"errors": "t(3)"}}}}, "no series"),
        ({"figures": {"f": {"kind": "residuals"}}}, "needs the measure residuals"),
        ({"figures": {"example": {"kind": "values"}}}, "another figure"),
    ],
)
def test_a_bad_entry_is_refused_by_name(entry, message):
    with pytest.raises(ConfigError, match=message):
        read_config(config(entry))


def test_a_mistyped_top_level_key_is_refused():
    with pytest.raises(ConfigError, match="did you mean 'seed'"):
        read_config(config({}, sed=3))


def test_spellings_of_one_law_share_their_draws():
    a, b = (read_config(config({"errors": law}))[0]["trial"][0] for law in ("t(3)", " T( 3 )"))
    assert a == b


def test_limits_shrink_sizes_and_keep_kappa():
    entry = {"n": [40, 500, 1000], "replicates": [100, 100, 3]}
    experiments, _ = read_config(config(entry, limits={"n": 100, "replicates": 10}))
    assert experiments["trial"][0].sizes == [(40, 8, 10), (100, 20, 10)]


def test_the_default_config_is_at_the_papers_size_and_indexed():
    experiments, figures = read_config(
        yaml.safe_load((ROOT / "workflow/config/config.yaml").read_text())
    )
    wanted = [(n, n * tenths // 10, 1000) for n in (100, 500, 1000) for tenths in range(1, 10)]
    assert [series.sizes for series in experiments["pnas"]] == [wanted] * 4
    index = (ROOT / "figures/README.md").read_text()
    assert [name for name in figures if f"`{name}`" not in index] == []


@pytest.mark.parametrize("path", ["workflow/config/own_loss.yaml", "workflow/own/logcosh.py"])
def test_the_manual_shows_the_worked_example_as_it_is(path):
    body = (ROOT / path).read_text().split("\n", 1)[1].strip()
    assert body in (ROOT / "docs/experiments.md").read_text()
