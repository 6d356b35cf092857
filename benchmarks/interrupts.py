"""Interrupt each long command, by Ctrl+C and by SIGKILL in turn, at moments spread over its run.

    python benchmarks/interrupts.py DEMO [COMMAND ...]

DEMO is a folder made by `seealike demo --no-serve`. After each interruption, every file in sight
must be whole. The command is then left to finish on the same cache, and must give the bytes of an
undisturbed run.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

MOMENTS = (0.3, 0.5, 0.65, 0.8, 0.9, 0.97)
COMMANDS = {
    "features": "features categories/images --model texton_pyr --out {}/features.npz",
    "evaluate": "evaluate categories/images --models gist,hog_pyr,lbp --out {}",
    "similarity": "similarity --targets ranking/teddy --negatives ranking/negatives --out {}",
    "export": "export ranking --simulated --out {}",
    "compare": "compare ranking --simulated --out {}",
    "battery": "battery battery.toml --out {}",
}
BATTERY = 'models = ["gist", "hog"]\n[animals]\nimages = "categories/images"\n'


def run(command, home, name, stop=None, after=None):
    """Seconds taken, and the visible files written."""
    out = home / f"{name}-out"
    words = [sys.executable, "-m", "seealike", *command.format(out).split()]
    environment = os.environ | {"SEEALIKE_CACHE": str(home / f"{name}-cache")}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    start = time.perf_counter()
    with subprocess.Popen(words, cwd=home, env=environment, start_new_session=True, **pipes) as job:
        with suppress(subprocess.TimeoutExpired):
            job.wait(after)
        if stopped := job.poll() is None:
            os.killpg(job.pid, stop)
        errors = job.communicate()[1]
    assert "Traceback" not in errors and (stopped or job.returncode == 0), errors
    files = {path.name: path.read_bytes() for path in out.glob("[!.]*")}
    return time.perf_counter() - start, files


def main(demo, names):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(demo, Path(scratch, "demo")))
        (home / "battery.toml").write_text(BATTERY)
        for name in names:
            seconds, clean = run(COMMANDS[name], home, name)
            for turn, moment in enumerate(MOMENTS):
                stop, attempt = (signal.SIGINT, signal.SIGKILL)[turn % 2], f"{name}{turn}"
                left = run(COMMANDS[name], home, attempt, stop, moment * seconds)[1]
                assert left.items() <= clean.items(), (name, stop, moment)
                assert run(COMMANDS[name], home, attempt)[1] == clean, (name, stop, moment)
            print(f"{name}: {len(MOMENTS)} interruptions of {seconds:.0f} s, no harm.", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:] or COMMANDS)
