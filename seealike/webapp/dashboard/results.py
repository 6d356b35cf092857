"""The pages whose content is worked out in the background: agreement, downloads and the report."""

import re

from flask import (
    Response,
    abort,
    current_app,
    g,
    redirect,
    render_template,
    request,
    send_from_directory,
    url_for,
)
from flask.typing import ResponseReturnValue

from seealike.webapp.dashboard import jobs, views
from seealike.webapp.dashboard.login import guarded
from seealike.webapp.study.site import current_site

pages = guarded("results", __name__)
pages.before_request(views.choose_kind)
pages.url_defaults(views.keep_kind)

_FILES = "'agreement.json', 'export.zip', 'psychds.zip', 'report.zip', 'report.html'"
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox"
)


@pages.get("/agreement")
def agreement() -> str:
    summary = current_app.extensions["jobs"].keep_fresh("summary", g.kind)
    return render_template("dashboard/agreement.html", summary=summary)


@pages.get("/downloads")
def downloads() -> str:
    status = current_app.extensions["jobs"].status
    statuses = {job: status(job, g.kind) for job in ("export", "psychds", "report")}
    return render_template("dashboard/downloads.html", **statuses)


@pages.post("/jobs/<any(summary, export, psychds, report):job>")
def start(job: str) -> ResponseReturnValue:
    models = request.form.get("models", "").lower().replace(",", " ").split()
    # The command line also takes files and Python functions as models; a web form must not.
    if not all(re.fullmatch(r"[a-z][a-z0-9_]{0,40}", name) for name in models):
        abort(400, "Give models by the names that `seealike models` lists, such as hog, gist.")
    current_app.extensions["jobs"].start(job, g.kind, models)
    return redirect(url_for(".agreement" if job == "summary" else ".downloads"), 303)


@pages.get(f"/files/<any({_FILES}):name>")
def file(name: str) -> Response:
    title = "-".join([g.site.study.name, *["simulated"] * (g.kind == "simulated"), name])
    folder = jobs.folder_of(g.site, g.kind)
    zipped = name.endswith(".zip")
    response = send_from_directory(folder, name, as_attachment=zipped, download_name=title)
    response.headers["Cache-Control"] = "no-store"
    response.headers["Content-Security-Policy"] = _REPORT_POLICY
    return response


def erase_after_withdrawal(response: Response) -> Response:
    """Prepared downloads hold the answers that have just been erased."""
    if (request.view_args or {}).get("outcome") == "withdrawn" and response.status_code == 200:
        jobs.erase(current_site())
    return response
