"""Give each person a number of their own across designs, and finish erasing withdrawn runs."""

import sqlalchemy as sa
from alembic import op

revision = "003"
down_revision = "002"


def upgrade() -> None:
    _separate_numbers()
    op.execute("UPDATE runs SET reason = '', excluded = NULL WHERE outcome = 'withdrawn'")


def _separate_numbers() -> None:
    """People could answer two designs, each counting from 1.

    The newest keeps its numbers, since they are the names in exports so far.
    """
    connection = op.get_bind()
    answered = sa.text(
        """SELECT study_id, design_id, max(number) FROM runs JOIN designs ON designs.id = design_id
        WHERE kind = 'human' GROUP BY study_id, design_id
        HAVING max(CASE WHEN EXISTS (SELECT 1 FROM answers WHERE run_id = runs.id)
            THEN 1 ELSE 0 END) = 1
        ORDER BY design_id DESC"""
    )
    shift = sa.text(
        "UPDATE runs SET number = :shift - number WHERE design_id = :design AND kind = 'human'"
    )
    taken: dict[int, int] = {}
    for study, design, highest in connection.execute(answered).all():
        if study in taken:
            # By way of the negatives, since no two runs may share a number even for a moment.
            for step in (0, taken[study]):
                connection.execute(shift, {"shift": step, "design": design})
        taken[study] = taken.get(study, 0) + highest
