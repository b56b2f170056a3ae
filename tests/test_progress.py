"""Signs of life: only for long work, and only where someone is watching."""

import io
import sys
import threading

import numpy as np
import pytest

import hdrobust as hd
from hdrobust import progress


class Stream(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.isatty, self.written = lambda: is_terminal, threading.Event()

    def flush(self):
        self.written.set()


@pytest.fixture
def watch(monkeypatch):
    def replace_stderr(is_terminal, quiet_seconds=0.01):
        monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
        monkeypatch.setattr(sys, "stderr", Stream(is_terminal))
        monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
        return sys.stderr

    return replace_stderr


def test_short_work_shows_nothing(watch):
    stream = watch(True, quiet_seconds=1000)
    with progress.progress("short"):
        pass
    assert stream.getvalue() == ""


def test_a_log_gets_lines_only_on_request(watch):
    stream = watch(False)
    with progress.progress("unasked"):
        assert not stream.written.wait(0.1)
    with progress.progress("outer", in_logs=True), progress.progress("inner", in_logs=True):
        assert stream.written.wait(30)
    assert stream.getvalue().startswith("hdrobust: outer (")
    assert stream.getvalue().endswith(" s)\n")


@pytest.mark.parametrize("stream", [None, object()])
def test_a_fit_needs_no_real_stream(monkeypatch, stream):
    monkeypatch.setattr(sys, "stderr", stream)
    assert hd.fit_quantiles(np.arange(9.0), np.arange(9.0), [0.5]).params[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("in_notebook", [False, True])
def test_a_screen_is_cleared_even_after_an_error(watch, monkeypatch, in_notebook):
    stream, threads = watch(not in_notebook), threading.active_count()
    if in_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", None)

    def interrupted():
        with progress.progress("long"):
            stream.written.wait(30)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    _, first, *_, last, rest = stream.getvalue().split("\r")
    assert first.startswith("hdrobust: long (")
    assert (last.strip(), rest, threading.active_count()) == ("", "", threads)


def test_quantiles_and_tuning_name_their_stages(watch, monkeypatch):
    watch(True, quiet_seconds=1000)
    stages = []
    recorded = property(lambda _: stages[-1], lambda _, stage: stages.append(stage))
    monkeypatch.setattr(progress._Display, "stage", recorded, raising=False)
    X = np.random.default_rng(0).normal(size=(progress.LARGE_ENTRIES // 10, 11))
    hd.fit_quantiles(X[:200, 1:], X[:200, 0], [0.25, 0.5, 0.75]).table()
    assert {"fitting quantile 2 of 3", "computing the intervals of quantile 3 of 3"} < set(stages)
    hd.fit(X[:, 1:], X[:, 0], "l2", penalty="lasso")
    assert any(stage.startswith("tuning under L2: fit 2,") for stage in stages)
