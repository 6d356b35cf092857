"""A study's data folder, and telling a study that was moved from one that was copied."""

import dataclasses
import json
import logging
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL

from seealike.errors import InputError
from seealike.files import unused_path, write_text
from seealike.webapp.storage import sqlite_file
from seealike.webapp.storage.database import parse_url, place_of
from seealike.webapp.study.file import Study

_LABEL, _DATABASE = ".study.json", "answers.sqlite"


@dataclass(frozen=True)
class Label:
    """Whose data folder this is, as it was last used."""

    name: str
    key: str
    """Stands for the study's row in the database."""
    database: str
    path: str
    inode: int
    """The folder's. Moving keeps it, and copying does not."""

    def original_is_elsewhere(self, study: Study) -> bool:
        original = Path(self.path)
        with suppress(OSError):
            return not original.samefile(study.path)
        return False


def read_label(study: Study) -> Label | None:
    with suppress(OSError, ValueError, TypeError):
        return Label(**json.loads((study.data_folder / _LABEL).read_bytes()))
    return None


def write_label(study: Study, key: str) -> None:
    old = read_label(study)
    # A copy stays a copy, so that it starts empty whenever it is given its new name.
    if old and (old.name, old.key) == (study.name, key) and old.original_is_elsewhere(study):
        return
    with suppress(OSError):  # Answers can be read from a folder that cannot be written.
        study.data_folder.mkdir(exist_ok=True, mode=0o700)
        place, inode = place_of(database_url(study)), study.data_folder.stat().st_ino
        new = Label(study.name, key, place, str(study.path), inode)
        if new != old:
            write_text(study.data_folder / _LABEL, json.dumps(dataclasses.asdict(new)))


def database_url(study: Study) -> URL:
    if study.database:
        return parse_url(study.database)
    return URL.create("sqlite", database=str(study.data_folder / _DATABASE))


def has_database(study: Study) -> bool:
    """Whether there is anything to open. Refuses a study file that was parted from its answers."""
    url = database_url(study)
    if url.drivername != "sqlite":
        return True
    file = Path(str(url.database))
    if file.exists() or sqlite_file.has_stray_log(file):
        return not copied_from(study)
    if not study.database:
        _refuse_if_renamed(study)
    return False


def set_copy_aside(study: Study) -> None:
    """A copied folder with a new name is a new study, so the original's answers make way."""
    if original := copied_from(study):
        folder = study.data_folder
        aside = folder.rename(unused_path(folder.with_name(f"{folder.name}-of-{original}")))
        (aside / _LABEL).unlink()
        logging.getLogger(__name__).warning(
            f"'{study.name}' is a copy of '{original}' with a new name, so it starts empty. The "
            f"copied answers are now in {aside}. If you meant to keep them, put that folder in the "
            f"place of {folder.name}."
        )


def copied_from(study: Study) -> str | None:
    """The name of the study whose answers came along when this folder was copied."""
    label = None if study.database else read_label(study)
    if label is None or label.name == study.name or not (study.data_folder / _DATABASE).exists():
        return None
    stayed = label.path == str(study.path) or label.inode == study.data_folder.stat().st_ino
    return None if stayed else label.name


def _refuse_if_renamed(study: Study) -> None:
    home = study.path.parent
    in_use = {f"{file.stem}-data" for file in home.glob("*.toml")}
    for file in home.glob(f"*-data/{_DATABASE}"):
        if file.parent.name not in in_use and study.name in _names_in(file):
            raise InputError(
                f"The answers of '{study.name}' are in {file.parent}, whose study file is gone. If "
                f"you renamed it to {study.path.name}, rename that folder to "
                f"{study.data_folder.name}. If this is a new study, give it another `name`."
            )


def _names_in(file: Path) -> list[str]:
    with suppress(sqlite3.Error), sqlite_file.opened(file) as connection:
        return [name for (name,) in connection.execute("SELECT name FROM studies")]
    return []
