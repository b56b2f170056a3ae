"""Tables as people save them give the clean table's values, or a message that names the cause."""

import numpy as np
import pytest
from openpyxl import Workbook

from hdrobust.cli import files
from hdrobust.cli.columns import to_frame
from hdrobust.cli.files import Reading
from hdrobust.cli.numerals import to_number
from hdrobust.cli.table import read_table

ROWS = [
    ["y", "income", "site"],
    [1.5, 1234.5, "north"],
    [-2.25, 20.0, "south east"],
    [0.125, 987654.25, "north"],
    [4.0, 7.5, "south east"],
]
CLEAN = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, categorical=(), **reading):
        if isinstance(content, dict):
            path, book = tmp_path / "table.XLSX", Workbook()
            book.remove(book.active)
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            book.save(path)
        else:
            path = tmp_path / "table.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(path, Reading(**reading))
        return to_frame(table, list(table.columns), categorical)

    return read


def assert_clean(frame):
    assert [list(frame.columns), *frame.to_numpy().tolist()] == ROWS


def each_line(change, text=CLEAN):
    return "".join(change(i, line) + "\n" for i, line in enumerate(text.splitlines()))


SAME_TABLE = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "   ").replace("south east", '"south east"'),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "thousands points": EUROPEAN.replace("1234", "1.234").replace("987654", "987.654"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "spaces around": CLEAN.replace(",", " , "),
    "all quoted": each_line(lambda _, line: '"' + line.replace(",", '","') + '"'),
    "empty rows": "\n" + CLEAN.replace("north\n", "north\n,,\n \n") + "\n\n",
    "empty columns": each_line(lambda _, line: f",{line},"),
    "title": "Trial 4, final\n\n" + EUROPEAN,
    "export details": "Exported,2024-05-01\nRows,4\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "group names": ",Predictors,\n" + CLEAN,
    "footnote": CLEAN + "\nSource: our survey\n",
    "row labels": each_line(lambda i, line: f"{i or ''},{line}"),
    "workbook": {"Data": ROWS},
    "workbook with notes": {"Notes": [["Read me"], ["All well"]], "Data": ROWS, "More": [[1]]},
    "offset workbook": {"Data": [["A title"], [], *([None, *row] for row in ROWS)]},
    "numbers as text": {"Data": [[str(cell).replace(".", ",") for cell in row] for row in ROWS]},
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_forms_of_one_table(read, form):
    assert_clean(read(SAME_TABLE[form]))


@pytest.mark.parametrize(
    ("content", "reading"),
    [
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (CLEAN.replace(",", ":"), {"separator": ":"}),
        ("a,a,b\n" + CLEAN, {"header": 2}),
        ({"Old": [["a", "b"], [1, 2]], "New": ROWS}, {"sheet": "New"}),
        ({"Data": ROWS}, {"decimal": ","}),
    ],
)
def test_options(read, content, reading):
    assert_clean(read(content, **reading))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("20.0", "about 20"), "line 3, column 'income': 'about 20' is not a number"),
        ("Title\n\n" + CLEAN.replace("20.0", "#DIV/0!"), "line 5, column 'income': '#DIV/0!'"),
        ({"Data": [*ROWS, [1, "lost", "north"]]}, "row 6, column 'income': 'lost' is not"),
        ("y,x\n1,low\n2,low\n3,5\n", "line 4, column 'x': '5' is a number among words"),
        ("y,x\n1,1_0\n2,3\n", "'1_0' is not a number"),
        ("y,x\nkg,cm\n1,2\n3,4\n", "line 2, column 'y': 'kg' is not a number"),
        ("y;x\n1,5;1\n2.5;2\n3,5;3\n", "line 3, column 'y': '2.5' has another decimal mark"),
        ("y;x\n1.234;1\n2.500;2\n", "line 2, column 'y': '1.234' could be 1.234 or 1234"),
        ('y,x\n"1,234",1\n20,2\n', "'1,234' could be 1.234 or 1234: say which with --decimal"),
        ('y,x\n0.5,1\n"1,234",2\n', "line 3, column 'y': '1,234' could be"),
        ("y;x\n0,5;1\n1.234;2\n", "line 3, column 'y': '1.234' could be"),
        ("y,x\n1,5%\n2,7%\n3,5%\n", "'5%' is a date, or a number with a unit"),
        ("y,x\n1,$5\n2,$7\n3,$5\n", "is a date, or a number with a unit"),
        ("y,x\n1,2024-01-05\n2,2024-01-05\n", "is a date"),
        ("y,id\n" + "".join(f"{i},S{i}\n" for i in range(30)), "30 different texts.*--exclude"),
        (CLEAN + "1,2,North\n", "line 6, column 'site': 'North' is nearly the category 'north'"),
        (CLEAN + "1,2,<b>north</b>\n", "is nearly the category 'north'"),
        (CLEAN + "3.375,988916.25,Total\n", "line 6 is labelled 'Total'"),
        (CLEAN.replace("1234.5", "1,234.5"), "line 2 has the value 'north' beyond the 3 named"),
        (CLEAN.replace("north", '"north', 1), "line 2: .* quotation mark left open"),
        (CLEAN + "1.5,2", "line 6, which starts with '1.5', has 2 of the 3 fields"),
        (CLEAN + "1.5", "line 6, which starts with '1.5', has 1 of the 3 fields"),
        (CLEAN.replace("income", "y"), "line 1 names two columns 'y'"),
        (CLEAN.replace("income", ""), "column 2 has values but no name in line 1"),
        ("y,x\n1,\n2,\n", "the column 'x' has no values"),
        ("y,x\n", "no data below the names in line 1"),
        ("y\n1\n2\n", "only one column"),
        ("\n\n", "is empty"),
        (CLEAN.replace("north", "nörd").encode("cp1252"), "--encoding cp1252"),
    ],
)
def test_doubtful_tables_are_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("y;x\n1.234;1\n", ".", 1.234),
        ("y;x\n1.234;1\n", ",", 1234),
        ("y;x\n1,234;1\n", ".", 1234),
        ("y,x\n1.234,1\n", None, 1.234),
        ("y;x\n1.234;0.5\n", None, 1.234),
        ("y;x\n1,234;0,5\n", None, 1.234),
        ("y;x\n1.234;1\n1.234.567;2\n", None, 1234),
    ],
)
def test_three_digits_after_a_mark(read, text, decimal, value):
    assert read(text, decimal=decimal)["y"].iloc[0] == value


def test_written_numbers_read_back():
    rng = np.random.default_rng(0)
    for value in rng.standard_normal(300) * 10.0 ** rng.integers(-3, 10, 300):
        for text in (f"{value:,.4f}", f"{value:.17e}"):
            expected = float(text.replace(",", ""))
            assert to_number(text, ".") == expected
            assert to_number(text.translate(str.maketrans(".,", ",.")), ",") == expected


def test_missing_values_and_truth(read):
    frame = read("y,ok,g\n1,TRUE,None\nNA,false,a\n-inf,True,\n,,a\n")
    np.testing.assert_array_equal(frame[["y", "ok"]].T, [[1, *[np.nan] * 3], [1, 0, 1, np.nan]])
    assert frame["g"].cat.codes.tolist() == [0, 1, -1, 1]


def test_declared_categories(read):
    frame = read("k,gene\n10,AA\n2,Aa\n2.0,aa\n", categorical=["k", "gene"])
    assert frame["k"].tolist() == ["10", "2", "2"]
    assert list(frame["k"].cat.categories) == ["2", "10"]
    assert frame["gene"].nunique() == 3


def test_accents_are_one_category_however_stored(read):
    assert read("y,g\n1,caf\u00e9\n2,cafe\u0301\n3,tea\n")["g"].nunique() == 2


def test_lines_are_counted_through_a_quoted_line_break(read):
    assert read('y,g\n1,"a\nb"\n\n2,c\n').index.tolist() == [2, 5]


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 10)
    with pytest.raises(ValueError, match="is over"):
        read(CLEAN)
