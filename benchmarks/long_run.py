"""One participant's whole run through a real image set in Chromium, with the page's memory.

    python benchmarks/long_run.py [--preset animals] [--images animals] [--out DIR]

The study is the preset, with its pauses cut short. The images are a folder of SEEALIKE_DATA.
Memory is read after a garbage collection; that of the processes needs Linux.
"""

import argparse
import os
import re
import tempfile
from pathlib import Path

from participant import launch, take_part
from playwright.sync_api import sync_playwright

from seealike.webapp.export import export
from seealike.webapp.server import in_background
from seealike.webapp.tasks.categories import Categories

READINGS_EVERY = 200
ANSWER = """setInterval(() => {
    const key = document.querySelectorAll(".stage kbd")[Math.floor(Math.random() * 2)]?.innerText;
    if (key) dispatchEvent(new KeyboardEvent("keydown", { key }));
}, 100)"""


def write_study(folder, preset, images):
    text = Categories.presets[preset].replace('"images"', f"'{images}'\ngap_ms = 0")
    for key, value in {
        "practice_trials": 0,
        "break_every": READINGS_EVERY,
        "fixation_ms": 50,
    }.items():
        text = re.sub(rf"(?m)^{key} = \d+", f"{key} = {value}", text)
    (folder / "study.toml").write_text(f'name = "long"\ntitle = "A long run"\n{text}')
    return folder / "study.toml"


def print_memory(browser, page, tools):
    tools.send("HeapProfiler.collectGarbage")
    heap = tools.send("Runtime.getHeapUsage")["usedSize"]
    nodes = tools.send("Memory.getDOMCounters")["nodes"]
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    renderers = everything = 0
    for process in processes:
        rollup = Path(f"/proc/{process['id']}/smaps_rollup").read_text()
        megabytes = int(re.search(r"Anonymous: +(\d+)", rollup)[1]) / 1024
        everything += megabytes
        renderers += megabytes * (process["type"] == "renderer")
    print(
        f"{page.text_content('#count'):>13}: script heap {heap / 2**20:.1f} MB, {nodes} nodes, "
        f"page processes {renderers:.0f} MB, whole browser {everything:.0f} MB",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--preset", default="animals", choices=["animals", "drawings", "staircase"])
    parser.add_argument("--images", default="animals")
    parser.add_argument("--out", type=Path, help="where to keep the export")
    given = parser.parse_args()
    images = Path(os.environ["SEEALIKE_DATA"], given.images).resolve()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        study = write_study(Path(folder), given.preset, images)
        with in_background([study]) as address, launch(playwright) as browser:
            page = browser.new_page()
            page.add_init_script(ANSWER)
            tools = page.context.new_cdp_session(page)

            def read_memory(heading):
                if heading in ("Take a break", "Thank you"):
                    print_memory(browser, page, tools)

            take_part(page, f"{address}/long/", read_memory)
        table = export(study, given.out or Path(folder, "export")).answers
    print(
        f"{len(table)} answers to {table['stimulus'].nunique()} images; "
        f"{table['flags'].str.contains('mistimed').sum()} mistimed."
    )


if __name__ == "__main__":
    main()
