"""Saves are nearly all requests, and Flask's routing and contexts cost as much as they do."""

import io
import json
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import pydantic
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.wsgi import get_content_length

from seealike.webapp.participation.joining import Refusal
from seealike.webapp.participation.routes import MAX_REQUEST_BYTES, Save, token_of
from seealike.webapp.participation.saving import Saver


def with_quick_saves(flask: WSGIApplication, saver: Saver) -> WSGIApplication:
    """Acknowledge good saves directly. Any other goes on to Flask, as saves can be repeated."""

    def handle(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        is_save = (environ["REQUEST_METHOD"], environ["PATH_INFO"]) == ("POST", "/api/answer")
        length = is_save and get_content_length(environ)
        if not length or length > MAX_REQUEST_BYTES:
            return flask(environ, start_response)
        body = environ["wsgi.input"].read(length)
        try:
            save = Save.model_validate_json(body)
            reply = saver.save(token_of(environ), save.step, save.answer)
        except (pydantic.ValidationError, Refusal, SQLAlchemyError):
            return flask(environ | {"wsgi.input": io.BytesIO(body)}, start_response)
        start_response("200 OK", [("Content-Type", "application/json")])
        return [json.dumps(reply).encode()]

    return handle
