"""Going."""

from seealike.analysis.choices.kind import ChoicesKind

SPOILED = ChoicesKind.spoiled
