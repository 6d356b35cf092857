import tracemalloc
import zipfile

import openpyxl
import pytest

from seealike.errors import InputError
from seealike.tables import sheets


def test_only_columns_that_are_used_need_a_name_of_their_own(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("name,Age,age,Name\nann,30,31,ann\n")
    assert sheets.read_sheet(path, ["name"], []).to_dict("records") == [
        {"name": "ann", "age": "30", "age.2": "31"}
    ]
    for optional in (None, ["age"]):
        with pytest.raises(InputError, match="two columns are called age"):
            sheets.read_sheet(path, ["name"], optional)


def test_a_column_that_starts_late_keeps_its_rows(tmp_path):
    rows = [["a", None, "b"], *([[1]] * 1200), [2, None, 0, None, "note"]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    grid = sheets.read_grid(tmp_path / "a.xlsx")
    assert grid.loc[[1, 700, 1202]].to_numpy().tolist() == [
        ["a", "b", ""],
        ["1", "", ""],
        ["2", "0", "note"],
    ]


def test_one_very_wide_row_is_refused_in_little_memory(tmp_path):
    openpyxl.Workbook().save(tmp_path / "empty.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "empty.xlsx") as empty,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as wide,
    ):
        row = b"<sheetData><row>" + b"<c><v>1</v></c>" * 400_000 + b"</row>"
        for name in empty.namelist():
            wide.writestr(name, empty.read(name).replace(b"<sheetData>", row))
    (tmp_path / "a.csv").write_text("a,b\n" + "1," * 2_100_000)
    (tmp_path / "b.csv").write_text("a,b\n" * 500 + "1,2\n" * 3500 + "1," * 1500)
    for name, cause in {"a.xlsx": "16,384 col", "a.csv": "16,384 col", "b.csv": "row 4001"}.items():
        tracemalloc.start()
        with pytest.raises(InputError, match=cause):
            sheets.read_grid(tmp_path / name)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 60e6


def test_a_separator_within_quoted_cells_is_not_the_files(tmp_path):
    # As MTurk writes: semicolons in every row, and a header that is wider than the rows.
    (tmp_path / "a.csv").write_text('"id","note","Approve"\n' + '"1","Batch:1;Template:2;"\n' * 3)
    assert list(sheets.read_grid(tmp_path / "a.csv").iloc[0]) == ["id", "note", "Approve"]
