import pytest

from tests.webapp.studies import ranking_study, served


@pytest.fixture
def study(tmp_path):
    return ranking_study(tmp_path)


@pytest.fixture
def app(study):
    with served(study) as app:
        yield app
