"""The error for anything that the user can mend."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """One or more problems with the user's input. Commands print it without a traceback."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n  - ".join([f"{len(self.problems)} problems:", *self.problems])


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A "Did you mean" sentence to append to a message, or nothing if no name is close."""
    close = difflib.get_close_matches(typed, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def first_few(names: Iterable[object], most: int = 5) -> str:
    """The first few names for a message, with the number left unsaid."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
