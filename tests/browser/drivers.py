"""Firefox and WebKit, through WebDriver. Playwright cannot drive a distribution's own builds.

Selenium is given each driver's path, so it never looks for one to download.
"""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver

# Besides what geckodriver turns off. Without DNS, only a numeric address can be reached.
OFFLINE_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}


def program(*names, source):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        pytest.skip(f"needs {names[0]} on PATH ({source})")
    return found


@contextmanager
def firefox(home, preferences=()):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox", source="Debian's firefox-esr")
    options.add_argument("--headless")
    for name, value in (OFFLINE_FIREFOX | dict(preferences)).items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(
        program("geckodriver", source="conda-forge's geckodriver"),
        env=_environment(home, MOZ_REMOTE_SETTINGS_DEVTOOLS="1"),
    )
    with webdriver.Firefox(options, service) as driver:
        yield driver


@contextmanager
def webkit(home):
    path = program("WebKitWebDriver", source="Debian's webkit2gtk-driver")
    screen = [program("Xvfb", source="Debian's xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(screen, stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            environment = _environment(
                home,
                DISPLAY=f":{xvfb.stdout.readline().strip()}",
                GDK_BACKEND="x11",
                NO_AT_BRIDGE="1",
                WEBKIT_DISABLE_COMPOSITING_MODE="1",  # Without a GPU it takes a whole core.
            )
            service = webdriver.WebKitGTKService(path, env=environment)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver
        finally:
            xvfb.terminate()


def _environment(home, **more):
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", **more}
