"""The order in which conditions and groups are shown."""

import re

from seealike.stimuli.conditions import ORIGINAL

_DISTANCES = ("head", "close", "medium", "far")


def natural_order(name: str) -> list[tuple[str, float]]:
    """A sort key with the original first, 90 before 180, and animals from near to far."""
    if name in _DISTANCES:
        return [("", _DISTANCES.index(name))]
    parts = re.findall(r"(\D*)(\d+(?:\.\d+)?)?", name)
    return [] if name == ORIGINAL else [(words, float(number or 0)) for words, number in parts]
