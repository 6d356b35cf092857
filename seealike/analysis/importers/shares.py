"""Published shares for each image: a column for each observer, or for each class."""

import pandas as pd

from seealike.analysis.importers import finishing, mapped
from seealike.analysis.importers.source import (
    IMAGE_NAME,
    Question,
    Source,
    mostly_images,
    mostly_numbers,
)
from seealike.errors import InputError, first_few
from seealike.tables import sheets

_LABELS = ("stimulus", "truth", "group", "condition")
CORRECT = "correct"


def recognises(source: Source) -> bool:
    rows = source.body.iloc[1:]
    answers = {*map(mapped.our_column, source.header), *source.options.columns}
    if answers & {"observer", "response", "rank"} or not mostly_images(rows.iloc[:, 0]):
        return False
    return any(mostly_numbers(cells) for _, cells in rows.items())


def read(source: Source) -> pd.DataFrame:
    images, shares = _split(source)
    images = finishing.located(source, images)
    if "truth" not in images:
        raise InputError(
            f"{source.path} does not say what each image shows. Give the pictures, in a folder "
            "for each class, with --images DIR, or add a truth column."
        )
    classes = sorted(images["truth"].unique())
    if (outside := shares.lt(0).any(axis=1)).any():
        raise InputError(
            f"{source.path}, {sheets.rows_text(shares.index[outside])}: a share is negative."
        )
    if {name.casefold() for name in classes} <= {
        name.casefold() for name in shares.columns
    } and shares.shape[1] > 1:
        totals = shares.sum(axis=1)
        images = source.drop(images, totals == 0, "no answers")
        parts = [
            images.assign(observer=source.own_name(), response=name, weight=shares[name] / totals)
            for name in shares.columns
        ]
    else:
        parts = _two_classes(source, images, shares, classes)
    table = pd.concat(parts).sort_index(kind="stable")
    return table[table["weight"] > 0]


def _split(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns that describe each image, and those that hold its shares."""
    body, options = source.body, source.options
    names = body.iloc[0].tolist()
    if IMAGE_NAME.fullmatch(names[0]):
        count = len(names) - 1
        if not options.observers or len(set(options.observers)) != count:
            raise Question(
                f"{source.label} has no header. Whose answers are in its {count} columns of "
                "shares?",
                f"Name them in order with --observers {','.join(['NAME'] * count)}.",
                "observers",
            )
        names = ["stimulus", *options.observers]
    else:
        body = body.iloc[1:]
    header = [sheets.column_name(name) for name in names]
    rows = mapped.selected(source, body.set_axis(header, axis=1))
    typed = {sheets.column_name(name): ours for ours, name in options.columns.items()}
    labels, shares = {"stimulus": rows.iloc[:, 0]}, {}
    for name, (key, cells) in zip(names, rows.items(), strict=True):
        if (ours := typed.get(str(key)) or mapped.our_column(str(key))) in _LABELS:
            labels[ours] = cells
        elif name and key != "n" and mostly_numbers(cells):
            shares[name] = source.numbers(cells, name)
    if not shares:
        raise InputError(f"{source.path} has no column of shares.")
    return mapped.with_values(source, pd.DataFrame(labels), rows), pd.DataFrame(shares)


def _two_classes(
    source: Source, images: pd.DataFrame, shares: pd.DataFrame, classes: list[str]
) -> list[pd.DataFrame]:
    """Rows from one share for each observer; the rest of the answers went to the other class."""
    options = source.options
    if len(classes) != 2:
        raise InputError(
            f"One share an image tells every answer only where there are two classes, but "
            f"{source.label} has {len(classes)} ({first_few(classes)}). Give a column for each "
            "class."
        )
    if options.share_of not in (*classes, CORRECT):
        raise Question(
            f"Do the numbers in {source.label} give the share who answered {classes[0]}, or "
            f"{classes[1]}, or who were correct?",
            f"Say so with --share-of {'|'.join([*classes, CORRECT])}.",
            "share_of",
            choices=[*classes, CORRECT],
        )
    if options.models is None and shares.shape[1] > 1:
        raise Question(
            f"Which of {', '.join(shares.columns)} are models?",
            "Name them with --models NAME,... or say --models none.",
            "models",
        )
    counted = (
        pd.Series(options.share_of, images.index)
        if options.share_of in classes
        else images["truth"]
    )
    other = counted.map(dict(zip(classes, classes[::-1], strict=True)))
    parts = []
    for name, given in shares.items():
        if (over := given > 100).any():
            raise InputError(
                f"{source.path}, {sheets.rows_text(given.index[over])}: a share is over 100%."
            )
        share = given / 100 if given.max() > 1 else given
        source.notes.append(f"The shares of {name} run from 0 to {100 if given.max() > 1 else 1}.")
        rows = source.drop(images, share.isna(), f"no share for {name}").assign(observer=str(name))
        parts += [
            rows.assign(response=counted, weight=share.round(12)),
            rows.assign(response=other, weight=(1 - share).round(12)),
        ]
    return parts
