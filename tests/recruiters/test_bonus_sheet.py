import pytest

from seealike.errors import InputError
from seealike.webapp.recruiters.paying.bonus_sheet import read_bonuses


def read(tmp_path, rows):
    (tmp_path / "bonuses.csv").write_text(f"participant,cents\n{rows}\n")
    return read_bonuses(tmp_path / "bonuses.csv")


@pytest.mark.parametrize(
    "rows",
    [
        "a,75.0\nb,1200.00\nc,0.00",
        'a,74.99999999999999\nb,"1,200.0"',
        "a,75\nb,1200\nTotal,1275",
        "a,75\nSubtotal,75\nb,1200\nGRAND TOTAL:,=SUM(B2:B4)",
        "a,75\nb,1200\n,1275",
    ],
)
def test_sheets_as_people_save_them(rows, tmp_path):
    assert read(tmp_path, rows) == {"a": 75, "b": 1200}


def test_a_study_may_be_called_like_a_total(tmp_path):
    assert read(tmp_path, "total-recall-0001,5\nsum-0002,5") == {
        "total-recall-0001": 5,
        "sum-0002": 5,
    }


@pytest.mark.parametrize("cents", ["1.50", "2.00", "1.000", "-5", "", "100%", "£2", "1e12"])
def test_an_amount_that_may_not_be_in_cents_is_refused(cents, tmp_path):
    with pytest.raises(InputError, match=r"bonuses\.csv, row 3: cents must be"):
        read(tmp_path, f"a,75\nb,{cents}")


@pytest.mark.parametrize(
    ("rows", "message"), [("a,5\nA,5", "A is named twice"), ("a,5\n,6", "nobody is named")]
)
def test_each_row_names_one_person(rows, message, tmp_path):
    with pytest.raises(InputError, match=f"row 3: {message}"):
        read(tmp_path, rows)


def test_other_columns_may_share_a_name(tmp_path):
    (tmp_path / "bonuses.csv").write_text("note,participant,cents,Note\nx,a,75,y\n")
    assert read_bonuses(tmp_path / "bonuses.csv") == {"a": 75}
