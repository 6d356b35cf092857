import json
import os

import pytest

from seealike.errors import InputError
from seealike.files import check_output, output_file, output_folder, outputs_in, read_text

WESTERN = (
    "café|Zoë|Müller|Straße|São João|þýðing|pää|l’été|“Lion”|„Löwe“|”Lejon”|« Été »|œuf|5 €|20 °C|"
    "µs|naïve – ok|it’s|coração|éléphant|a…b|Škoda|x×y|¿Qué?|Ærø|–|ça va|••••|····|Œuvre"
)


def saved(folder, word, encoding):
    text = f"subject,response\r\ns1,{word}\r\n"
    (folder / "table.csv").write_bytes(text.encode(encoding))
    return folder / "table.csv", text


def test_western_text_needs_no_encoding(tmp_path):
    for word in WESTERN.split("|"):
        path, text = saved(tmp_path, word, "cp1252")
        assert read_text(path) == text


def test_shift_jis_is_refused_until_its_encoding_is_named(tmp_path):
    path, text = saved(tmp_path, "正解", "cp932")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(path)
    assert read_text(path, "cp932") == text


def test_an_encoding_that_does_not_fit_is_refused(tmp_path):
    path, _ = saved(tmp_path, "猫", "cp932")
    with pytest.raises(InputError, match="line 2: this is not utf-8"):
        read_text(path, "utf-8")
    for name in ("japanese", "base64"):
        with pytest.raises(InputError, match="not an encoding"):
            read_text(path, name)


def write(folder, files, writer="a report", **options):
    with output_folder(folder, writer, **options) as scratch:
        for name, text in files.items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_text(text)


def test_a_writer_replaces_only_its_own_unchanged_files(tmp_path):
    write(tmp_path, {"a.csv": "1", "data/b.csv": "1"})
    write(tmp_path, {"a.csv": "2", "data/b.csv": "2"})
    (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(InputError, match=r"mine\.txt exists already"):
        write(tmp_path, {"a.csv": "3", "mine.txt": "3"})
    with pytest.raises(InputError, match="is part of a report"):
        write(tmp_path, {"a.csv": "3"}, "an export")
    with pytest.raises(InputError, match="people's answers"):
        write(tmp_path, {"a.csv": "3"}, simulated=True)
    with pytest.raises(InputError, match="is a folder"):
        check_output(tmp_path / "data", "a report")
    (tmp_path / "data/b.csv").write_text("my notes")
    with pytest.raises(InputError, match="has been changed"):
        write(tmp_path, {"a.csv": "3", "data/b.csv": "3"})
    kept = [(tmp_path / name).read_text() for name in ("a.csv", "data/b.csv", "mine.txt")]
    assert kept == ["2", "my notes", "mine"]
    assert outputs_in(tmp_path, "a report") == [tmp_path / "a.csv"]


def test_peoples_results_replace_simulated_ones_and_a_moved_folder_is_still_ours(tmp_path):
    write(tmp_path / "old", {"a.csv": "1"}, simulated=True)
    write((tmp_path / "old").rename(tmp_path / "new"), {"a.csv": "2"})
    assert (tmp_path / "new/a.csv").read_text() == "2"


def test_a_report_of_the_first_release_can_be_made_again(tmp_path):
    run = json.dumps({"simulated": False, "versions": {"seealike": "0.1.0"}})
    (tmp_path / "run.json").write_text(run)
    with pytest.raises(InputError, match="people's answers"):
        write(tmp_path, {"run.json": "{}"}, simulated=True)
    write(tmp_path, {"run.json": "{}"})
    assert (tmp_path / "run.json").read_text() == "{}"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_private_file_is_never_open_to_others(tmp_path):
    with output_file(tmp_path / "people.csv", "a list of people", private=True) as scratch:
        scratch.write_text("ids")
        assert scratch.parent.stat().st_mode & 0o077 == 0
    assert (tmp_path / "people.csv").stat().st_mode & 0o777 == 0o600
