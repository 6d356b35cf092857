"""The web app of one study."""

from flask import Flask, Response, request
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from seealike.files import StrPath
from seealike.webapp import dashboard
from seealike.webapp.participation import quality, routes
from seealike.webapp.participation.saving import Saver
from seealike.webapp.storage.tables import db
from seealike.webapp.study.file import load_study
from seealike.webapp.study.site import bare_app, current_site


def create_app(path: StrPath) -> Flask:
    """Check and freeze the study, and return the app that serves it."""
    app = bare_app(load_study(path))
    with app.app_context():
        site = current_site()
        try:
            site.freeze()
            quality.follow_study_file(site)
        except BaseException:
            db.session.remove()
            db.engine.dispose()
            raise
        app.extensions["saver"] = Saver(site)
    app.config["MAX_CONTENT_LENGTH"] = routes.MAX_REQUEST_BYTES
    app.register_blueprint(routes.pages)
    dashboard.install(app)
    origins = " ".join(["'self'", *site.recruiter.frame_origins])

    @app.get("/health")
    def health() -> dict[str, bool]:
        db.session.execute(select(1))
        return {"ok": True}

    @app.errorhandler(SQLAlchemyError)
    def unavailable(error: SQLAlchemyError) -> tuple[dict[str, str], int]:
        app.logger.error("The database failed, and the browser will try again: %s", error)
        return {"error": "offline"}, 503

    @app.after_request
    def protect(response: Response) -> Response:
        if response.content_type == "application/json":
            return response
        framers = origins if request.blueprint == routes.pages.name else "'none'"
        response.headers.setdefault(
            "Content-Security-Policy",
            "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; "
            f"form-action {origins}; frame-ancestors {framers}",
        )
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return app
