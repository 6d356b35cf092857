"""The study file's [ranking] table, and the words of the ranking task."""

from typing import Literal

from pydantic import Field

from seealike.settings import Location, Section


class Target(Section):
    name: str = Field(min_length=1, max_length=100, pattern=r"^\S(.*\S)?$")
    label: str | None = Field(None, min_length=1, max_length=200)
    examples: Location


class RankingSettings(Section):
    objects: Location
    negatives: Location | None = None
    skip: tuple[Location, ...] = ()
    targets: tuple[Target, ...] = Field(min_length=1, max_length=100)
    examples_shown: int = Field(200, ge=0, le=1000)
    objects_per_trial: int = Field(5, ge=3, le=8)
    trials: int = Field(400, ge=1, le=50_000)
    trials_per_participant: int = Field(100, ge=1, le=2000)
    design: Literal["fixed", "connected"] = "fixed"
    appearances: int = Field(4, ge=2, le=1000)
    picture_size: int = Field(400, ge=64, le=2000)


TEXTS = {
    "instructions": """\
You will first see examples of **{target}**. Then you will see {trials} sets of {count} objects.

In each set, put the objects in order of how much they **look like {target}**. Rank {count} is \
the most alike, and rank 1 the least.

Go by appearance alone, not by what the objects are used for. Some sets will hold nothing very \
alike; just give your best impression.""",
    "examples_title": "Examples of {target}",
    "examples": "Look through all of these, to get a feel for how they vary. Then continue.",
    "practice": "Practice",
    "ready_title": "That is all there is to it",
    "ready": "Now come the {trials} sets. Your answers are saved as you go, so you can rest "
    "whenever you like.",
    "start": "Start",
    "question": "Which look most like {target}?",
    "most": "Most like {target}",
    "least": "Least like {target}",
    "pointer_help": "Choose the pictures in order, most alike first, or drag them into the boxes.",
    "key_help": "Keys: arrows to move, Enter to choose, 1 to {count} to give a rank, "
    "Backspace to undo.",
    "undo": "Undo",
    "next": "Next",
    "picture": "Picture {number}",
    "picture_ranked": "Picture {number}, rank {rank}",
}

PRESET = """\
# The settings are those of Zhang, Samaras and Zelinsky (2008). Folders count from this file.
[ranking]
objects = "objects"             # The pool of objects to rank, ideally each alone on white.
# negatives = "negatives"       # For training models, never ranked. Default: the pool's leftovers.
# skip = ["objects/cup.jpg"]    # Files to leave out.
examples_shown = 200            # The most examples of the target class that a participant sees.
objects_per_trial = 5           # From 3 to 8. The highest rank is the most like the target.
trials = 400                    # Sets of objects in the whole study.
trials_per_participant = 100
design = "fixed"                # "fixed": each object is in one trial. "connected": objects meet
                                # many others, so that they can be put on one scale.
# appearances = 4               # Connected designs: the fewest trials that an object is in.
# picture_size = 400            # Larger pictures are shrunk to this many pixels.

# Each participant is assigned one of these classes. Add or remove as many as you like.
[[ranking.targets]]
name = "teddy"                  # Its name in tables.
label = "teddy bears"           # Its name for participants: {target} in the texts.
examples = "teddy"

[[ranking.targets]]
name = "butterfly"
label = "butterflies"
examples = "butterfly"
"""
