"""One participant's whole run through a real image set in Chromium, with the page's memory.

    python benchmarks/long_run.py [--preset animals] [--images animals] [--out DIR]

The study is the preset, with its pauses cut short. The images are a folder of SEEALIKE_DATA.
Memory is read after a garbage collection, on Linux. Chromium is driven over its own pipe, because
Playwright has the page keep a copy of every download for inspection.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from participant import CHROMIUM, take_part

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


class Tab:
    def __init__(self, browser):
        self.browser, self.session = browser, None
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)["sessionId"]

    def send(self, method, **params):
        to = {"sessionId": self.session} if self.session and "SystemInfo" not in method else {}
        self.browser.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params} | to) + "\0"
        )
        self.browser.stdin.flush()
        while True:
            reply = json.loads("".join(iter(lambda: self.browser.stdout.read(1) or "\0", "\0")))
            if "id" in reply:
                return reply["result"]

    def evaluate(self, expression):
        return self.send("Runtime.evaluate", expression=expression)["result"].get("value")


@contextmanager
def new_tab(profile):
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--no-first-run"]
    command = [CHROMIUM, *options, "--remote-debugging-pipe", f"--user-data-dir={profile}"]
    on_its_descriptors = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *command]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(on_its_descriptors, text=True, **pipes) as browser:
        try:
            yield Tab(browser)
        finally:
            browser.terminate()


def print_memory(tab):
    tab.send("HeapProfiler.collectGarbage")
    heap = tab.send("Runtime.getHeapUsage")["usedSize"]
    nodes = tab.send("Memory.getDOMCounters")["nodes"]
    processes = tab.send("SystemInfo.getProcessInfo")["processInfo"]
    progress = tab.evaluate("document.getElementById('count').textContent")
    renderers = everything = 0
    for process in processes:
        rollup = Path(f"/proc/{process['id']}/smaps_rollup").read_text()
        megabytes = int(re.search(r"Anonymous: +(\d+)", rollup)[1]) / 1024
        everything += megabytes
        renderers += megabytes * (process["type"] == "renderer")
    print(
        f"{progress:>13}: script heap {heap / 2**20:.1f} MB, {nodes} nodes, "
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
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        study = write_study(Path(folder), given.preset, images)
        with in_background([study]) as address, new_tab(Path(folder, "profile")) as tab:
            tab.send("Emulation.setFocusEmulationEnabled", enabled=True)
            tab.send("Page.navigate", url=f"{address}/long/")

            def on_page(heading):
                if heading == "Instructions":
                    tab.evaluate(ANSWER)
                elif heading in ("Take a break", "Thank you"):
                    print_memory(tab)

            take_part(tab.evaluate, on_page)
        table = export(study, given.out or Path(folder, "export")).answers
    print(
        f"{len(table)} answers to {table['stimulus'].nunique()} images; "
        f"{table['flags'].str.contains('mistimed').sum()} mistimed."
    )


if __name__ == "__main__":
    main()
