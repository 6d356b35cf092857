"""The dashboard's background jobs. Each runs as a process: work.py JOB STUDY KIND [MODEL...]."""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from seealike.errors import InputError
from seealike.files import write_text
from seealike.webapp.dashboard import jobs
from seealike.webapp.study.site import Site, open_site


def run(job: str, path: str, kind: str, *models: str) -> None:
    started = time.time()
    with open_site(path) as site:
        folder, stamp = jobs.folder_of(site, kind), jobs.stamp(site, kind)
        folder.mkdir(parents=True, exist_ok=True)
        # Inside the folder, so that a withdrawal also removes work that is half done.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            found = _make(job, site, kind == "simulated", models, Path(scratch))
            if jobs.folder_of(site, kind) != folder:
                raise InputError("Someone withdrew meanwhile, so this was discarded. Try again.")
            for file in filter(Path.is_file, list(Path(scratch).iterdir())):
                file.replace(folder / file.name)
    now = time.time()
    noted = {"stamp": stamp, "made_at": now, "seconds": now - started, **found}
    write_text(folder / f"{job}.json", json.dumps(noted))


def _make(
    job: str, site: Site, simulated: bool, models: tuple[str, ...], scratch: Path
) -> dict[str, Any]:
    from seealike.webapp import export  # Slow to import, so only once the priority is low.

    files = scratch / site.study.name
    found: dict[str, Any] = {}
    if job == "summary":
        from seealike.webapp.dashboard.summary import summarise

        found, agreement = summarise(site, export.collect(site, simulated))
        write_text(scratch / "agreement.json", json.dumps(agreement))
        return found
    if job == "report":
        from seealike.analysis.compare import compare

        inputs = export.comparison_inputs(site.study.path, simulated)
        shutil.copy(compare(**inputs, models=list(models) or None).write(files), scratch)
    else:
        try:
            export.export(site.study.path, files, simulated, psych_ds=job == "psychds")
        except InputError:
            # The answers are written first, and are wanted even if no analysis of them is possible.
            if not files.exists():
                raise
            found = {"note": "It has no agreement tables: there are too few usable answers."}
    shutil.make_archive(str(scratch / job), "zip", scratch, files.name)
    return found


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(19)
    try:
        run(*sys.argv[1:])
    except (InputError, OSError) as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(1)
