"""The designs that a study has stored, and which of them people have answered."""

from contextlib import suppress
from functools import cached_property

from sqlalchemy import exists, select

from seealike.errors import InputError
from seealike.webapp.storage.tables import Answer, Design, Run, db
from seealike.webapp.study.file import Study
from seealike.webapp.study.inputs import differences, inputs_of, is_of_task, settings_of
from seealike.webapp.tasks.base import Json


class Designs:
    """Another process may add one at any time, so nothing that is read here is remembered."""

    def __init__(self, study: Study, study_id: int) -> None:
        self.study = study
        self._ids = select(Design.id).filter_by(study_id=study_id).order_by(Design.id.desc())

    def ids(self) -> list[int]:
        """Every design that was ever served, newest first."""
        return list(db.session.scalars(self._ids))

    def answered_ids(self) -> list[int]:
        """Those that people have answered, newest first. There is seldom more than one."""
        answers = exists().where(Answer.run_id == Run.id)
        people = exists().where(Run.design_id == Design.id, Run.kind == "human", answers)
        ids = list(db.session.scalars(self._ids.where(people)))
        if len(ids) < 2:
            return ids
        return [each for each in ids if self._could_be_own(_inputs(each))] or ids

    def current_ids(self) -> list[int]:
        """Those that may be served: the ones that people have answered, or else the newest."""
        return self.answered_ids() or self.ids()[:1]

    def current_with(self, inputs: Json) -> int | None:
        return next((each for each in self.current_ids() if _inputs(each) == inputs), None)

    def load(self, design_id: int) -> Design:
        design = db.session.get_one(Design, design_id)
        db.session.expunge(design)
        if not is_of_task(design.inputs, task := self.study.task.name):
            raise InputError(f"What is stored is not from a [{task}] study. Undo that edit.")
        return design

    def changes(self, inputs: Json) -> list[str]:
        """What keeps the study from running on `inputs`: changes made since people answered."""
        answered = [_inputs(each) for each in self.answered_ids()]
        if not answered or inputs in answered:
            return []
        return [
            "People have answered, so the design cannot change, but "
            f"{differences(answered[0], inputs)}. Undo that, or run the new design from a copy of "
            "the study file with another `name`."
        ]

    def refuse_if_none_fits(self) -> None:
        """Refuse a study that only shares the name. Without images, its settings must fit."""
        stored = [_inputs(each) for each in self.ids()]
        settings = settings_of(self.study)
        own = [{"settings": settings, "files": self._files or each["files"]} for each in stored]
        if stored and all(mine != each for mine, each in zip(own, stored, strict=True)):
            raise InputError(
                f"The database already has another study called '{self.study.name}'. Give this "
                "one another `name`. If it is meant to be the same study, undo these changes: "
                f"{differences(stored[0], own[0])}."
            )

    def _could_be_own(self, inputs: Json) -> bool:
        """Release 0.1.0 let two studies of one name collect in a shared database."""
        if not is_of_task(inputs, self.study.task.name):
            return False
        files = self._files if self.study.database else None
        return files is None or not set(files.values()).isdisjoint(inputs["files"].values())

    @cached_property
    def _files(self) -> Json | None:
        with suppress(InputError, OSError):
            return dict(inputs_of(self.study)["files"])
        return None


def _inputs(design_id: int) -> Json:
    return db.session.scalars(select(Design.inputs).filter_by(id=design_id)).one()
