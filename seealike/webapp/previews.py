"""Runs that store nothing, for an experimenter to try a study. The token holds all their state."""

import secrets

import numpy as np
from itsdangerous import BadSignature, URLSafeTimedSerializer

from seealike.webapp.participation.joining import Refusal
from seealike.webapp.study.site import Site
from seealike.webapp.tasks.base import Record

PREFIX = "preview."
_LIFE_SECONDS = 24 * 3600


def new_token(site: Site, arm: str | None = None) -> str:
    """The study's address + #token opens the preview."""
    arm = arm if arm in site.layout.arms else secrets.choice(site.layout.arms)
    return PREFIX + _signer(site).dumps([arm, secrets.randbits(32)])


def record_of(site: Site, token: str) -> Record:
    try:
        arm, seed = _signer(site).loads(token.removeprefix(PREFIX), max_age=_LIFE_SECONDS)
    except BadSignature:
        raise Refusal("bad_link", 401) from None
    plan = site.task.plan(site.layout, arm, [0] * site.layout.units, np.random.default_rng(seed))
    return Record(arm, plan, {}, [])


def _signer(site: Site) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(site.secret, salt=f"preview {site.fingerprint}")
