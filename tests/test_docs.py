"""The examples in the README and the docs run, and print what the pages say."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

import hdrobust as hd
from hdrobust.cli import main
from hdrobust.cli.arguments import build_parser

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCKS = [
    block for text in PAGES.values() for block in re.findall(r"(?ms)^```\w*\n(.*?)^```", text)
]
COMMANDS = [line for block in BLOCKS for line in re.findall(r"(?m)^hdrobust (.*[^\\\n])$", block)]
TRANSCRIPTS = [found for block in BLOCKS for found in re.findall(r"\$ hdrobust (.*)([^$]*)", block)]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if ">>>" in text])
def test_python_examples(page):
    # A closing fence would be read as the last line of an example's output.
    text = re.sub(r"(?m)^ *```.*$", "", PAGES[page])
    examples = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, page, page, 0)
    result = doctest.DocTestRunner(optionflags=FLAGS, verbose=False).run(examples)
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("command", COMMANDS)
def test_commands_have_real_options(command):
    words = shlex.split(command.partition(" && ")[0], comments=True)
    assert build_parser().parse_args(words).command == words[0]


@pytest.mark.parametrize(("command", "expected"), TRANSCRIPTS, ids=[t[0] for t in TRANSCRIPTS])
def test_transcripts(command, expected, capsys):
    assert main(shlex.split(command, comments=True)) == 0
    printed = capsys.readouterr().out
    assert doctest.OutputChecker().check_output(expected, printed, FLAGS), printed


def test_the_reference_has_every_public_name():
    members = [name for kind in (hd.Fit, hd.Limit, hd.Loss) for name in dir(kind) if name[0] != "_"]
    code = " ".join(re.findall(r"`([^`\n]+)`", PAGES["docs/api.md"]))
    assert {*hd.__all__, *members} - set(re.findall(r"\w+", code)) == set()


@pytest.mark.parametrize("command", ["fit", "risk"])
def test_the_manual_has_every_option(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    option = re.compile(r"--\w[\w-]*\w|--\w")
    usage = capsys.readouterr().out.partition("\n\n")[0]
    assert set(option.findall(usage)) - set(option.findall(PAGES["docs/cli.md"])) == set()
