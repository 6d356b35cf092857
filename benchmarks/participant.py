"""A scripted participant for the browser benchmarks."""

import os
import shutil
from collections.abc import Callable

from playwright.sync_api import Browser, Page, Playwright

_HEADING = """document.querySelector("main h1")?.innerText"""
_PRESS_ON = """(heading) => {
    if (document.querySelector("main h1")?.innerText == heading) {
        document.querySelector("#screen .primary")?.click();
    }
}"""


def launch(playwright: Playwright, **options: object) -> Browser:
    program = shutil.which(os.environ.get("SEEALIKE_BROWSER", "chromium"))
    return playwright.chromium.launch(executable_path=program, **options)


def take_part(page: Page, address: str, on_page: Callable[[str], None] = lambda _: None) -> None:
    """Press every page's main button until the debrief. Something else must answer the trials."""
    page.goto(address)
    while True:
        heading = page.evaluate(_HEADING)
        on_page(heading)
        if heading == "Thank you":
            return
        page.evaluate(_PRESS_ON, heading)
        page.wait_for_timeout(1000)
