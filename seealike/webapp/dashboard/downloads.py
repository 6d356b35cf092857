"""The files that are prepared in the background: exports and the report."""

import re
import time
from pathlib import PurePath
from typing import Any

from flask import (
    Response,
    abort,
    g,
    redirect,
    render_template,
    request,
    send_from_directory,
    url_for,
)
from flask.typing import ResponseReturnValue

from seealike.webapp.dashboard import common, jobs
from seealike.webapp.study.site import current_site

pages = common.blueprint("downloads", __name__)

_FILES = "'export.zip', 'psychds.zip', 'report.zip', 'report.html'"
_AGREEMENT_CONTROLS = ("threshold", "part", "answer", "tested")
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox"
)


@pages.get("/downloads")
def page() -> str:
    status, stamp = common.background().status, common.stamp()
    statuses = {job: status(job, g.kind, stamp) for job in ("export", "psychds", "report")}
    return render_template("dashboard/downloads.html", **statuses)


@pages.post("/jobs/<any(summary, export, psychds, report):job>")
def start(job: str) -> ResponseReturnValue:
    usual = g.site.task.report_models if job == "report" else ""
    models = (request.form.get("models", "").strip() or usual).lower().replace(",", " ").split()
    # The command line also takes files and Python functions as models; a web form must not.
    if not all(re.fullmatch(r"[a-z][a-z0-9_]{0,40}", name) for name in models):
        abort(400, "Give models by the names that `seealike models` lists, such as hog, gist.")
    common.background().start(jobs.Order(job, g.kind, common.stamp(), tuple(models)))
    if job == "summary":
        controls: dict[str, Any] = {key: request.args.get(key) for key in _AGREEMENT_CONTROLS}
        return redirect(url_for("agreement.page", **controls), 303)
    return redirect(url_for(".page"), 303)


@pages.get(f"/files/<any({_FILES}):name>")
def file(name: str) -> Response:
    """A file that the data have overtaken says so in its name, since its link may be old."""
    title = PurePath(name)
    status = common.background().status(title.stem, g.kind, common.stamp())
    if status.result and status.stale:
        made = time.strftime("%Y-%m-%d-%H%M-utc", time.gmtime(status.result["made_at"]))
        title = title.with_stem(f"{title.stem}-outdated-{made}")
    response = send_from_directory(
        jobs.folder_of(g.site, g.kind),
        name,
        as_attachment=title.suffix == ".zip",
        download_name=common.download_name(title.name),
    )
    response.headers["Cache-Control"] = "no-store"
    response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response


def erase_after_withdrawal(response: Response) -> Response:
    """Prepared downloads hold the answers that have just been erased."""
    if (request.view_args or {}).get("outcome") == "withdrawn" and response.status_code == 200:
        jobs.erase(current_site())
    return response
