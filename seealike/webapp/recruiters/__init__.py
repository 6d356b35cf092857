"""Where participants come from, and where they go when they leave."""

from seealike.webapp.recruiters.base import Arrival, Departure, Recruiter
from seealike.webapp.recruiters.local import Lab, SingleUse
from seealike.webapp.recruiters.mturk import MTurk
from seealike.webapp.recruiters.panels import Panel, Sona
from seealike.webapp.recruiters.prolific import Prolific
from seealike.webapp.recruiters.settings import Outcome, Recruiting, Via

__all__ = ["Arrival", "Departure", "Outcome", "Recruiter", "Recruiting", "recruiter_for"]

RECRUITERS: dict[Via, type[Recruiter]] = {
    "link": Recruiter,
    "single_use": SingleUse,
    "lab": Lab,
    "prolific": Prolific,
    "mturk": MTurk,
    "sona": Sona,
    "panel": Panel,
}


def recruiter_for(settings: Recruiting, study: str) -> Recruiter:
    """The recruiter chosen in a study's file. `study` is the study's name in the database."""
    return RECRUITERS[settings.via](settings, study)
