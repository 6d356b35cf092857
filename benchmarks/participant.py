"""A scripted participant for the browser benchmarks."""

import os
import shutil
import time
from collections.abc import Callable

CHROMIUM = shutil.which(os.environ.get("SEEALIKE_BROWSER", "chromium"))

_HEADING = """document.querySelector("main h1")?.innerText"""
_BUTTON = """document.querySelector("#screen .primary")"""


def take_part(
    evaluate: Callable[[str], str], on_page: Callable[[str], None] = lambda _: None
) -> None:
    """Press every page's main button until the debrief. Something else must answer the trials."""
    while True:
        heading = evaluate(_HEADING) or ""
        on_page(heading)
        if heading == "Thank you":
            return
        evaluate(f"if (({_HEADING} ?? '') == {heading!r}) {_BUTTON}?.click()")
        time.sleep(1)
