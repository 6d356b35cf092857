"""Backups: one SQLite file, whichever database it came from or goes back to."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from flask import Flask
from sqlalchemy import URL, Connection, Engine, func, select
from sqlalchemy.exc import DBAPIError

from seealike.errors import InputError, first_few
from seealike.files import StrPath, atomic
from seealike.webapp.dashboard.records import Login
from seealike.webapp.recruiters.records import LedgerEntry
from seealike.webapp.storage.database import connect
from seealike.webapp.storage.tables import Answer, Base, Run, db
from seealike.webapp.study.file import load_study
from seealike.webapp.study.folder import database_url, has_database


def backup(path: StrPath, folder: StrPath) -> tuple[Path, dict[str, int]]:
    """Copy the study's database as it is at one instant. Returns the new file and its counts."""
    study = load_study(path)
    if not has_database(study):
        raise InputError(f"{path} has no database yet: nothing is stored in {study.data_folder}.")
    url, now = database_url(study), time.strftime("%Y%m%d-%H%M%S", time.gmtime())
    file = Path(folder, f"seealike-{study.name}-{now}.sqlite").absolute()
    with _explained("backup"), atomic(file) as scratch:
        scratch.touch(0o600)
        if url.drivername == "sqlite":
            with _read_only(Path(str(url.database))) as source:
                source.execute("VACUUM INTO ?", [str(scratch)])
        else:
            with _opened(url) as source_engine, _opened(_url(scratch)) as copy, copy.begin() as to:
                _copy(source_engine.execution_options(isolation_level="REPEATABLE READ"), to)
        with closing(sqlite3.connect(scratch)) as written:
            written.execute("PRAGMA journal_mode=DELETE")  # So that it is, and stays, one file.
        counts = _verify(scratch)
        with scratch.open("r+b") as written_bytes:
            os.fsync(written_bytes.fileno())
    return file, counts


def restore(file: StrPath, path: StrPath) -> dict[str, int]:
    """Fill the study's database from a backup. One that has any run or payment is left alone."""
    study = load_study(path)
    url = database_url(study)
    with _explained("restore"), tempfile.TemporaryDirectory() as folder:
        # Opening brings an old backup up to date, which must not alter the original.
        copy = Path(shutil.copyfile(file, Path(folder, "backup.sqlite")))
        try:
            counts = _verify(copy)
        except sqlite3.DatabaseError as error:
            raise InputError(f"{file} is not a whole seealike backup: {error}.") from None
        with _read_only(copy) as connection:
            names = [name for (name,) in connection.execute("SELECT name FROM studies")]
        if study.name not in names:
            raise InputError(f"{file} holds {first_few(names)}, not the study '{study.name}'.")
        if len(names) > 1 and not study.database:
            raise InputError(
                f"{file} holds several studies ({first_few(names)}), so it needs a database that "
                "they "
                "can share. Set SEEALIKE_DATABASE_URL, for instance to sqlite:////full/path.sqlite."
            )
        with _opened(_url(copy)) as source, _opened(url) as engine, engine.begin() as target:
            target.exec_driver_sql(
                "BEGIN IMMEDIATE" if engine.name == "sqlite" else "LOCK TABLE studies, runs, ledger"
            )
            if any(target.scalar(select(func.count()).select_from(t)) for t in (Run, LedgerEntry)):
                raise InputError(
                    f"The database {url} already holds runs or payments, and nothing was changed. "
                    "Move it aside, or restore into an empty one."
                )
            for table in reversed(Base.metadata.sorted_tables):
                target.execute(table.delete())
            _copy(source, target)
    return counts


def _copy(engine: Engine, target: Connection) -> None:
    with engine.connect() as source:
        for table in Base.metadata.sorted_tables:
            if table is Login.__table__:
                continue
            rows = source.execution_options(yield_per=1000).execute(table.select())
            for batch in rows.mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in batch])
            column = table.autoincrement_column
            if target.dialect.name == "postgresql" and column is not None:
                sequence = func.pg_get_serial_sequence(table.name, column.name)
                target.execute(select(func.setval(sequence, func.max(column))))


def _verify(file: Path) -> dict[str, int]:
    with _read_only(file) as connection:
        (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict)
        names = Run.__tablename__, Answer.__tablename__
        return {n: connection.execute(f"SELECT count(*) FROM {n}").fetchone()[0] for n in names}


def _read_only(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=30))


def _url(file: Path) -> URL:
    return URL.create("sqlite", database=str(file))


@contextmanager
def _opened(url: URL) -> Iterator[Engine]:
    app = Flask(__name__)
    connect(app, url)
    with app.app_context():
        engine = db.engine
    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def _explained(job: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, DBAPIError) as error:
        reason = getattr(error, "orig", error)
        raise InputError(f"The {job} failed, and left nothing behind: {reason}.") from None
