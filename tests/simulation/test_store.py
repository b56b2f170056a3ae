from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from hdrobust.simulation import Cell, Method, Model
from hdrobust.simulation.store import DamagedBatchError, Shelf, read_batch

ROWS = [{"replicate": index, "status": "ok", "r2": 1 / (3 + index)} for index in range(6)]


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path, 1, Cell(Model("t(3)"), 10, 2), Method("l1"))


def test_rows_come_back_exactly_whatever_the_batches(shelf):
    shelf.add([ROWS[0], ROWS[1], ROWS[4]])
    assert shelf.missing(range(6)) == [2, 3, 5]
    with pytest.raises(ValueError, match="lacks replicate 2"):
        shelf.read(6)
    shelf.add(ROWS[1:])
    assert shelf.read(6) == ROWS
    assert shelf.read(3) == ROWS[:3]


def test_pandas_reads_a_batch_with_a_failed_fit(shelf):
    shelf.add([{"replicate": 0, "status": 'failed: a, "b"'}, ROWS[1]])
    table = pd.read_csv(shelf.folder / "0-2.csv")
    assert table.status.tolist() == ['failed: a, "b"', "ok"]
    assert table.loc[1, ["format", "errors", "n", "r2"]].tolist() == [1, "t(3)", 10, 0.25]


def test_a_batch_cut_at_any_byte_is_named(shelf):
    shelf.add(ROWS[:3])
    path = shelf.folder / "0-3.csv"
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(DamagedBatchError, match=r"0-3\.csv"):
            shelf.read(3)


def test_another_seed_or_method_is_another_shelf(shelf):
    shelf.add(ROWS)
    for other in (replace(shelf, seed=2), replace(shelf, method=Method("l1", intercept=True))):
        assert other.missing(range(2)) == [0, 1]


def test_format_1_still_opens():
    rows = read_batch(Path(__file__).parent / "format1/0-2.csv")
    assert rows == [{"replicate": 0, "status": "ok", "r2": 1 / 3}, ROWS[1]]


def test_a_later_format_is_refused(shelf):
    shelf.add(ROWS[:1])
    path = shelf.folder / "0-1.csv"
    path.write_text(path.read_text().replace("\n1,", "\n2,"))
    with pytest.raises(ValueError, match="format 2"):
        shelf.read(1)
