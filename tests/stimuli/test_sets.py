import pytest

from seealike.errors import InputError
from seealike.stimuli.sets import read_image_set


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_a_list_as_excel_saves_it_gives_the_folders_own_table(tmp_path):
    touch(tmp_path, "NA/007/a.png", "café/far/b.png", "café/Thumbs.db")
    text = "Images\n\n Stimulus ;TRUTH;group\ncafé\\far\\b.png;café;far\nNA\\007\\a.png;NA;007\n"
    (tmp_path / "list.csv").write_text(text, encoding="cp1252")
    listed, filed = read_image_set(tmp_path / "list.csv"), read_image_set(tmp_path)
    assert listed.to_dict("records") == filed.to_dict("records")
    assert list(listed["group"]) == ["007", "far"]


def test_a_name_in_two_letter_cases_is_refused(tmp_path):
    touch(tmp_path, "cat/far/a.png", "dog/Far/b.png")
    with pytest.raises(InputError, match="Far in two letter cases"):
        read_image_set(tmp_path)
    (tmp_path / "list.csv").write_text("stimulus,truth\ncat/far/a.png,dog\ndog/Far/b.png,Dog\n")
    with pytest.raises(InputError, match="Dog in two letter cases"):
        read_image_set(tmp_path / "list.csv")


def test_two_files_with_one_accented_name_are_refused(tmp_path):
    touch(tmp_path, "cat/\u00e9.png", "cat/e\u0301.png")
    if len(list((tmp_path / "cat").iterdir())) < 2:
        pytest.skip("this file system takes them for one file")
    with pytest.raises(InputError, match="two files called"):
        read_image_set(tmp_path)
