"""Opening a database, durably and at the newest schema."""

import sqlite3
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from flask import Flask
from sqlalchemy import URL, Connection, Insert, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from seealike.errors import InputError
from seealike.webapp.storage.tables import Base, db

_MIGRATION_LOCK = 0x5EEA11CE


def parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise InputError("The database address is not a URL like postgresql://host/name.") from None
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite" or not Path(url.database or "").is_absolute():
        raise InputError("The database must be postgresql://... or sqlite:/// with a full path.")
    return url


def connect(app: Flask, url: URL) -> None:
    """Give the app its database, creating or upgrading the tables."""
    on_sqlite = url.drivername == "sqlite"
    app.config["SQLALCHEMY_DATABASE_URI"] = url
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = {
        "hide_parameters": True,  # Errors are logged, and parameters hold platform ids.
        "pool_size": 10,
        "pool_pre_ping": not on_sqlite,
        "connect_args": {"timeout": 30} if on_sqlite else {"connect_timeout": 10},
    }
    try:
        db.init_app(app)
    except ModuleNotFoundError:
        raise InputError(
            'PostgreSQL needs a driver: in the clone, pip install ".[postgres]".'
        ) from None
    with app.app_context():
        if on_sqlite:
            Path(str(url.database)).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            event.listen(db.engine, "connect", _make_durable)
        try:
            with db.engine.begin() as connection:
                _upgrade(connection)
        except (DBAPIError, CommandError) as error:
            db.engine.dispose()
            reason = getattr(error, "orig", "a newer seealike wrote it; upgrade to open it")
            raise InputError(f"The database {url} cannot be opened: {reason}.") from None


def insert_new(table: type[Base]) -> Insert:
    """An INSERT that leaves a row alone if its key is already there."""
    if db.engine.name == "sqlite":
        return sqlite.insert(table).on_conflict_do_nothing()
    return postgresql.insert(table).on_conflict_do_nothing()


def _make_durable(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _upgrade(connection: Connection) -> None:
    # Servers may start together, and a half-made schema must never be left behind.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE"
        if connection.dialect.name == "sqlite"
        else f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
    )
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", f"{__package__}:migrations")
    command.upgrade(config, "head")
