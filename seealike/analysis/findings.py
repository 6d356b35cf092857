"""What the steps of an analysis note as they go. A report is made from it at the end."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from seealike.analysis.statistics.results import Results


@dataclass
class Findings:
    results: Results = field(default_factory=Results)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Sentences on who and what was left out, and why."""
    methods: list[tuple[str, str]] = field(default_factory=list)
    """Headings and paragraphs, in the past tense."""
    settings: dict[str, object] = field(default_factory=dict)
    inputs: dict[str, Any] = field(default_factory=dict)
    """Files, folders and tables whose hashes belong on record."""
    models: dict[str, str] = field(default_factory=dict)
    """What each model that was run is."""
    approximate: set[str] = field(default_factory=set)
    """The models that only approximate their published originals."""
