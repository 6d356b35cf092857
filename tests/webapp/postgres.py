"""A private PostgreSQL server, and `database_url`, which runs a test on both databases."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, programs, folder, durable):
        self.fsync = "on" if durable else "off"
        self.programs, self.folder, self.port = programs, folder, free_port()
        self.password = secrets.token_hex(8)
        # PostgreSQL refuses to run as root.
        self.owner = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self.owner:
            shutil.chown(folder, **self.owner)
        (folder / "password").write_text(self.password)
        self._run("initdb", "-D", "data", "-U", "seealike", "--pwfile=password", "-A", "password",
                  "-E", "UTF8", "--no-locale", "--no-sync")  # fmt: skip

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self.owner)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync={self.fsync}"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def url(self, name, scheme="postgresql+psycopg"):
        return f"{scheme}://seealike:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """The address of an empty database."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres", "postgresql"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def private_server(durable=False, parent=None):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if initdb is None:
        pytest.skip("needs PostgreSQL's initdb")
    # Not under pytest's folder, which other users may not enter.
    with tempfile.TemporaryDirectory(prefix="seealike-postgres-", dir=parent) as folder:
        server = Postgres(Path(initdb).resolve().parent, Path(folder), durable)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    with private_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path, monkeypatch):
    """An empty database of each kind in turn, also named in SEEALIKE_DATABASE_URL."""
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path / 'shared.sqlite'}"
    else:
        url = request.getfixturevalue("postgres").new_database()
    monkeypatch.setenv("SEEALIKE_DATABASE_URL", url)
    return url
