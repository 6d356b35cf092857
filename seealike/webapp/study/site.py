"""A study joined to its database, with its design frozen."""

import hashlib
import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from flask import Flask, current_app
from sqlalchemy import URL, func, select, update

from seealike.errors import InputError, first_few
from seealike.files import StrPath, file_hash
from seealike.webapp import pictures
from seealike.webapp.recruiters import recruiter_for
from seealike.webapp.storage.database import connect, insert_new, parse_url
from seealike.webapp.storage.tables import Answer, Design, Run, StudyRecord, Wording, db
from seealike.webapp.study.file import Study, load_study
from seealike.webapp.tasks.base import Json, Layout


class Site:
    """What requests and commands need to know of one study. Use it in an app context."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.task = study.task
        self.settings = study.settings
        self.recruiter = recruiter_for(study.settings.recruiting, study.name)
        self.writing = threading.RLock()
        """Threads queue here for the database, where SQLite would have them sleep and retry."""
        record = self._record()
        self.study_id, self.secret = record.id, record.secret

    @cached_property
    def design(self) -> Design:
        design = self._newest_design()
        if design is None:
            raise InputError(f"{self.study.path} has not been served yet, so it has no answers.")
        db.session.expunge(design)
        return design

    @cached_property
    def layout(self) -> Layout:
        return self.task.read_layout(self.design.layout)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.design.inputs)

    @cached_property
    def picture_names(self) -> list[str]:
        return pictures.file_names(self.study, self.layout, self.fingerprint)

    @cached_property
    def texts(self) -> dict[str, str]:
        minutes = self.settings.recruiting.minutes or round(self.task.minutes(self.layout))
        filled = str(max(minutes, 2))
        return {key: text.replace("{minutes}", filled) for key, text in self.study.texts.items()}

    @cached_property
    def wording(self) -> str:
        """The version of the texts, which is stored with each consent."""
        return digest(self.texts)[:12]

    def address(self, picture: int) -> str:
        return f"pictures/{self.picture_names[picture]}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One transaction, during which no other server can change this study's runs."""
        with self.writing:
            try:
                db.session.expire_all()
                own_row = update(StudyRecord).filter_by(id=self.study_id)
                db.session.execute(own_row.values(state=StudyRecord.state))
                yield
                db.session.commit()
            except BaseException:
                db.session.rollback()
                raise

    def state(self) -> str:
        return db.session.scalars(select(StudyRecord.state).filter_by(id=self.study_id)).one()

    def set_state(self, state: str) -> None:
        """Open, pause or close the study to newcomers. Runs under way can always finish."""
        with self.locked():
            db.session.get_one(StudyRecord, self.study_id).state = state

    def changes(self, inputs: Json) -> list[str]:
        """What keeps the study from running on `inputs`: changes made since people answered."""
        design = self._newest_design()
        if design is None or design.inputs == inputs:
            return []
        answered = (
            select(Run.id).join(Answer).where(Run.design_id == design.id, Run.kind == "human")
        )
        if db.session.scalar(answered.limit(1)) is None:
            return []
        old, new = design.inputs["settings"], inputs["settings"]
        changes = [
            f"{key} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
            for key in sorted(old.keys() | new.keys())
            if old.get(key) != new.get(key)
        ]
        changes += _file_changes(design.inputs["files"], inputs["files"])
        return [
            f"People have answered, so the design cannot change, but {'; '.join(changes)}."
            " Undo that, or run the new design from a copy of the study file with another `name`."
        ]

    def changed_images(self) -> list[str]:
        """How the files differ from those that participants saw."""
        changes = _file_changes(self.design.inputs["files"], inputs_of(self.study)["files"])
        return [f"Since the study ran, there are {change}. Restore them." for change in changes]

    def freeze(self) -> None:
        """Check the study, store its design and texts, and prepare its pictures."""
        try:
            inputs = inputs_of(self.study)
        except InputError as error:
            raise InputError(*self.task.inspect().problems or error.problems) from None
        if not self._is_stored(inputs):
            if problems := self.changes(inputs) or self.task.inspect().problems:
                raise InputError(*problems)
            layout = self.task.lay_out().stored()
            with self.locked():
                if problems := self.changes(inputs):
                    raise InputError(*problems)
                if not self._is_stored(inputs):
                    db.session.add(Design(study_id=self.study_id, inputs=inputs, layout=layout))
        with self.locked():
            db.session.execute(insert_new(Wording).values(version=self.wording, texts=self.texts))
        pictures.render_missing(self.study, self.layout, self.picture_names)

    def _is_stored(self, inputs: Json) -> bool:
        design = self._newest_design()
        return design is not None and design.inputs == inputs

    def _newest_design(self) -> Design | None:
        newest = db.session.scalar(select(func.max(Design.id)).filter_by(study_id=self.study_id))
        return None if newest is None else db.session.get(Design, newest)

    def _record(self) -> StudyRecord:
        # A study's own file holds no other study, so there its answers survive a new name.
        query = select(StudyRecord)
        if self.study.database:
            query = query.filter_by(name=self.study.name)
        if db.session.scalar(query) is None:
            new = {"name": self.study.name, "secret": secrets.token_hex(32)}
            db.session.execute(insert_new(StudyRecord).values(new))
            db.session.commit()
        return db.session.scalars(query).one()


def _file_changes(old: Json, new: Json) -> list[str]:
    files = {
        "added": new.keys() - old.keys(),
        "removed": old.keys() - new.keys(),
        "changed": {name for name in old.keys() & new.keys() if old[name] != new[name]},
    }
    return [f"images {how}: {first_few(sorted(names))}" for how, names in files.items() if names]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def inputs_of(study: Study) -> Json:
    """Everything that decides what participants are shown."""
    quality = study.settings.quality
    settings = {
        "seed": study.settings.seed,
        "quality.catch_trials": quality.catch_trials,
        "quality.repeated_trials": quality.repeated_trials,
        **{f"{study.task.name}.{key}": value for key, value in study.task.fixed_settings().items()},
    }
    files = {name: file_hash(path)[:32] for name, path in study.task.sources().items()}
    return {"settings": json.loads(json.dumps(settings)), "files": files}


def database_url(study: Study) -> URL:
    if study.database:
        return parse_url(study.database)
    return URL.create("sqlite", database=str(study.data_folder / "answers.sqlite"))


def has_database(study: Study) -> bool:
    return bool(study.database) or (study.data_folder / "answers.sqlite").exists()


def bare_app(study: Study) -> Flask:
    """An app with the study's database and site, and no pages."""
    app = Flask("seealike")
    connect(app, database_url(study))
    with app.app_context():
        app.extensions["site"] = Site(study)
    return app


def current_site() -> Site:
    site: Site = current_app.extensions["site"]
    return site


@contextmanager
def open_site(study: Study | StrPath) -> Iterator[Site]:
    """A study's stored data, for a command. Its images are not needed."""
    with bare_app(study if isinstance(study, Study) else load_study(study)).app_context():
        try:
            yield current_site()
        finally:
            db.session.remove()
            db.engine.dispose()
