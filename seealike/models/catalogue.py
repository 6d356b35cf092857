"""The facts about the built-in models, as a table."""

from collections.abc import Iterable

import pandas as pd

from seealike import models


def catalogue(names: str | Iterable[str] = "all") -> pd.DataFrame:
    """One row a model. `departures` holds a sentence for each difference from the original.

    Parameters
    ----------
    names : the models to list.

    Examples
    --------
    >>> catalogue("gist,hog_pyr")[["name", "dimension", "citation"]]
    """
    facts = ["name", "dimension", "kernel", "standardise", "approximate", "citation", "departures"]
    chosen = map(models.get, models.expand(names))
    return pd.DataFrame([[getattr(model, fact) for fact in facts] for model in chosen], None, facts)
