import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from seealike.cli import main
from tests.browser.chromium import launch_options

pytest_plugins = ["tests.webapp.postgres"]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEEALIKE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real images and human responses."""
    if not os.environ.get("SEEALIKE_DATA"):
        pytest.skip("needs the research data: set SEEALIKE_DATA")
    return Path(os.environ["SEEALIKE_DATA"]).resolve()


@pytest.fixture(scope="session")
def run():
    """Run a command and return its output. With `fails=True` it must refuse, with no traceback."""

    def invoke(*arguments, fails=False, typed=None):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(main, words, input=typed, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result.output

    return invoke


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    options = launch_options()
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(**options)
        yield chromium
        chromium.close()
