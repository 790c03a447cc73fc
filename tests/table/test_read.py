import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from eqbench.errors import EqbenchError
from eqbench.expression.symbols import Cell
from eqbench.table.read import ReadOptions, read_table
from eqbench.table.sheet import grid
from tests.table.sheets import contents, read_text, write_csv, write_xlsx


def test_the_bundled_example_matches_pandas():
    table = read_table("example:concrete")
    expected = pd.read_csv("data/concrete.csv")
    assert contents(table) == expected.to_dict("list")
    assert table.find("fly ash").variable().cell == Cell(1, 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1.234;0,5\n950;2\n", {"a": [1234, 950], "b": [0.5, 2]}),
        ("a;b\n1.234;0.5\n950;2\n", {"a": [1.234, 950], "b": [0.5, 2]}),
        ('a,b\n"1,234",0.5\n"12,34,567",2\n', {"a": [1234, 1234567], "b": [0.5, 2]}),
        ("a;b\n1,234;1 200,5\n2,5;1'300\n", {"a": [1.234, 2.5], "b": [1200.5, 1300]}),
        ("a,b\n1.1%,−5\n0,1E3\n", {"a": [0.011, 0], "b": [-5, 1000]}),
        ("sep=;\na;b\n1;2\n", {"a": [1], "b": [2]}),
        ("  a   b\n 1.5  2\n10    3\n", {"a": [1.5, 10], "b": [2, 3]}),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n", {"a": [1], "b": [2]}),
        ("age,b\n7 days,1\n1 day,2\n", {"age": [7, 1], "b": [1, 2]}),
        ("id,b\n1_1,1\n1_2,2\n", {"id": ["1_1", "1_2"], "b": [1, 2]}),
        ("fly ash share\n0.1\n0.2\n", {"fly ash share": [0.1, 0.2]}),
        ("a,b\n1,2\na,b\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b\n1,2\nSeries B\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b\n1,2\n3,4\n5,6\n\nCaO,SiO2\n60,20\n", {"a": [1, 3, 5], "b": [2, 4, 6]}),
        (",a,b\n0,1,2\n1,3,4\n", {"a": [1, 3], "b": [2, 4]}),
        ("b,h,d\nmm,mm,m\n1,2,3\n", {"b (mm)": [1], "h (mm)": [2], "d (m)": [3]}),
        ("Fly,Coarse\nash,gravel\n1,2\n", {"Fly ash": [1], "Coarse gravel": [2]}),
        ("t,b\nNA,1\nRA,2\nRA,3\n-,4\n", {"t": ["NA", "RA", "RA", None], "b": [1, 2, 3, 4]}),
        ("t,b\nsteel,1\nSteel ,2\nsteel,3\nNS,4\n", {"t": ["steel", "steel", "steel", None], "b": [1, 2, 3, 4]}),
        ("mix,b\nN,1\nMean,2\nSD,3\nC,4\n", {"mix": ["N", "SD", "C"], "b": [1, 3, 4]}),
        ("mix,b\nA,1\nSD,2\n", {"mix": ["A", "SD"], "b": [1, 2]}),
        ("t,b\nA,1\nA,2\nMean,1.5\nSD,0.7\n", {"t": ["A", "A"], "b": [1, 2]}),
        ("Mix,7,28\nA,20,30\n", {"Mix": ["A"], "7": [20], "28": [30]}),
        ("study,b\nA,1\nB,2\n,\nC,3\n,4\n", {"study": ["A", "B", "C", "C"], "b": [1, 2, 3, 4]}),
        ("t,b\naverage,1\ngood,2\naverage,3\n", {"t": ["average", "good", "average"], "b": [1, 2, 3]}),
    ],
)
def test_text_is_read_as_meant(text, expected, tmp_path):
    assert contents(read_text(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,broken\n5,6\n", "Cell B3 of 'b' holds 'broken'"),
        ("Title\n\na,b\n1,<0.5\n3,4\n5,6\n", "Cell B4 of 'b' holds '<0.5'"),
        ("a,b\n1,2\n3,inf\n", "Cell B3 .* not a finite number"),
        ("a;b\n1;2\n1,234;5\n", "Cell A3 .* --decimal"),
        ("a;b\n1;2\n1.234;5\n", "Cell A3 .* --decimal"),
        ("a,b\n10%,2\n20,5\n", "Cell A3 .* % sign"),
        ("a,b\n1,2\n3,5,7\n", "Row 3 has 3 cells but the header has 2"),
        ('a,b\n1,2\n"3,4\n5,6\n', "row 3 .* quotation mark"),
        ("1,2\n3,4\n5,6\n", "no headers"),
        ("a,b\n", "no values"),
        ("", "empty"),
    ],
)
def test_what_is_in_doubt_is_named(text, message, tmp_path):
    with pytest.raises(EqbenchError, match=message):
        contents(read_text(tmp_path, text))


def test_options_settle_doubts(tmp_path):
    table = read_text(
        tmp_path,
        "x;y\nA;B (g)\n1,234;0\n2;lost\n3;5\n",
        header_row=2,
        decimal=",",
        rename={"B": "mass"},
        units={"A": "n/mm2", "mass": "KG"},
        missing=(("mass", "0"), ("B", "lost")),
    )
    assert list(contents(table).values()) == [[1.234, 2, 3], [None, None, 5]]
    assert [(column.header, column.name, column.unit) for column in table.columns] == [
        ("A", "A", "MPa"),
        ("B (g)", "mass", "kg"),
    ]


@pytest.mark.parametrize(("name", "message"), [("b", "Two columns"), ("w/c", "cannot be a name")])
def test_a_new_name_must_be_free_and_safe(name, message, tmp_path):
    with pytest.raises(EqbenchError, match=message):
        read_text(tmp_path, "a,b\n1,2\n", rename={"a": name})


def test_another_encoding_can_be_named(tmp_path):
    path = write_csv(tmp_path / "table.csv", [["水泥", "强度/MPa"], [1, 2]], encoding="gbk")
    table = read_table(path, ReadOptions(encoding="gbk"))
    assert [(column.name, column.unit) for column in table.columns] == [("shui_ni", ""), ("qiang_du", "MPa")]
    with pytest.raises(EqbenchError, match="--encoding"):
        read_table(path, ReadOptions(encoding="klingon"))


@pytest.mark.parametrize("write", [write_csv, write_xlsx])
def test_ages_under_a_spanning_label(write, tmp_path):
    rows = [["cement", "water", "Strength (MPa)", ""], ["", "", 7, 28], [300, 180, 20, 30], [350, 170, 25, 38]]
    table = read_table(write(tmp_path / "table", rows))
    assert contents(table) == {
        "cement": [300, 350],
        "water": [180, 170],
        "Strength 7 (MPa)": [20, 25],
        "Strength 28 (MPa)": [30, 38],
    }
    assert table.find("28").name == "strength_28"


def test_a_band_lends_its_unit(tmp_path):
    table = read_text(tmp_path, "Contents (kg/m3),,,Output\ncement,water,w/c,fc\n300,150,0.5,40\n")
    assert [(column.header, column.unit) for column in table.columns] == [
        ("cement", "kg/m3"),
        ("water", "kg/m3"),
        ("w/c", ""),
        ("fc", ""),
    ]


def test_merged_cells_fill_their_own_rows_only(tmp_path):
    rows = [["age", "cement"], [7, 300], [28, ""], [7, ""], [28, 350]]
    table = read_table(write_xlsx(tmp_path / "table.xlsx", rows, merged=["B2:B3"]))
    assert contents(table)["cement"] == [300, 300, None, 350]
    assert table.find("cement").cell == Cell(1, 1, filled_down=True)


@pytest.mark.parametrize("labels", [["mix", "A", "", "B", "", "C", ""], [""] * 7])
def test_proportions_typed_once_for_each_mix(labels, tmp_path):
    rows = [["cement", "age", "fc"], [300, 7, 20], ["", 28, 30], [350, 7, 25], ["", 28, 36], [400, 7, 31], ["", 28, 44]]
    path = write_csv(tmp_path / "table.csv", [[label, *row] for label, row in zip(labels, rows, strict=True)])
    assert contents(read_table(path))["cement"] == [300, 300, 350, 350, 400, 400]


@pytest.mark.parametrize("seed", range(20))
def test_gaps_are_never_filled(seed, tmp_path):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(1, 9, (40, 6)).round(2), columns=list("abcdef"))
    frame.insert(int(random.integers(2)) * 3, "fibre", random.choice(["steel", "glass"], 40))
    is_gap = np.arange(40) % 2 == 1 if seed % 2 else np.r_[False, random.random(39) < 0.6]
    frame.loc[is_gap, frame.columns[: random.integers(1, 4)]] = np.nan
    frame.to_csv(tmp_path / "table.csv", index=False)
    assert [column.present.sum() for column in read_table(tmp_path / "table.csv").columns] == frame.count().tolist()


def test_workbook_cells_of_every_type(tmp_path):
    rows = [["ash (%)", "SP (%)", "text", "cast", "treated"]]
    rows += [[0.1 * row, 0.5, f"{row}.5", datetime.date(2024, 1, 1 + row), row % 2 == 0] for row in range(4)]
    table = read_table(write_xlsx(tmp_path / "table.xlsx", rows, formats={"A": "0.0%", "B": '0.0"%"'}))
    assert [column.unit for column in table.columns[:2]] == ["fraction", "%"]
    assert [column.kind for column in table.columns] == ["number", "number", "number", "date", "category"]
    assert [column.cell.stored_as_text for column in table.columns[:3]] == [False, False, True]


def test_choosing_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name, value in (("Spring", 1), ("Autumn", 2)):
        page = book.create_sheet(name)
        page.append(["a", "b"])
        page.append([value, 5])
    book.save(path := tmp_path / "table.xlsx")
    assert "'Autumn'" in read_table(path).notes[0]
    assert [contents(read_table(path, ReadOptions(sheet=name)))["a"] for name in (None, "autumn", "3")] == [
        [1],
        [2],
        [2],
    ]
    with pytest.raises(EqbenchError, match=r"no sheet 'Winter'.*'Spring'"):
        read_table(path, ReadOptions(sheet="Winter"))


@pytest.mark.parametrize("content", [b"PK\x03\x04 cut short", b"\xd0\xcf\x11\xe0 cut short", bytes(range(256))])
def test_a_damaged_file_is_named(content, tmp_path):
    (tmp_path / "table.xlsx").write_bytes(content)
    with pytest.raises(EqbenchError, match=r"table\.xlsx"):
        read_table(tmp_path / "table.xlsx")


@pytest.mark.parametrize(("source", "message"), [("absent.csv", "Cannot read"), ("example:steel", "example:concrete")])
def test_an_absent_source_is_named(source, message):
    with pytest.raises(EqbenchError, match=message):
        read_table(source)


def test_limits(tmp_path):
    with pytest.raises(EqbenchError, match="1,000,000 rows"):
        read_text(tmp_path, "a,b\n" + "1,2\n" * (grid.MAX_ROWS + 1000))
    wide = [[f"x{number}" for number in range(grid.MAX_COLUMNS + 1)], [1] * (grid.MAX_COLUMNS + 1)]
    for write in (write_csv, write_xlsx):
        with pytest.raises(EqbenchError, match="500 columns"):
            read_table(write(tmp_path / "wide", wide))
    assert len(read_text(tmp_path, "a,b\n1,2\n" + ",\n" * (grid.MAX_ROWS + 1000))) == 1


def test_a_frame_keeps_every_row_whatever_its_types():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3], dtype="Int64"),
            "fibre": pd.Categorical(["steel", None, "steel"]),
            "text": ["1.5", None, "2"],
            "treated": [True, False, True],
        }
    )
    assert contents(read_table(frame)) == {
        "0": [1, None, 3],
        "fibre": ["steel", None, "steel"],
        "text": [1.5, None, 2],
        "treated": [1, 0, 1],
    }
