import os

import pytest

from seealike.webapp.recruiters.paying import platform
from tests.recruiters.desk import open_desk
from tests.recruiters.fakes import FakeMTurk, FakeProlific


@pytest.fixture(autouse=True)
def no_real_service(monkeypatch, tmp_path):
    """Without a fake, a client has no keys and nowhere to go."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "PROLIFIC_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))  # No authority is trusted, or loaded.
    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    monkeypatch.setattr(platform, "WAITS", (0, 0, 0))


@pytest.fixture
def prolific(monkeypatch):
    with FakeProlific() as fake:
        monkeypatch.setenv("SEEALIKE_PROLIFIC_URL", fake.url)
        monkeypatch.setenv("PROLIFIC_TOKEN", fake.TOKEN)
        yield fake
    assert fake.misshapen == []


@pytest.fixture(params=["prolific", "mturk"])
def desk(request, tmp_path):
    yield from open_desk(request, request.param, f"sqlite:///{tmp_path}/data.sqlite")


@pytest.fixture
def mturk(monkeypatch):
    with FakeMTurk() as fake:
        monkeypatch.setenv("SEEALIKE_MTURK_URL", fake.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", fake.KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
        yield fake
