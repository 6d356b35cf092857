"""PrefLib's orders (.soc, .soi, .toc, .toi): how many voters gave each, best first."""

import re

import pandas as pd

from seealike.analysis.importers.source import Source
from seealike.errors import InputError, option
from seealike.tables import sheets


def recognises(source: Source) -> bool:
    return bool(re.search(r"(?im)^#\s*ALTERNATIVE NAME", source.text[:100_000]))


def read(source: Source) -> pd.DataFrame:
    source.refuse_columns()
    facts = re.findall(r"(?m)^#\s*([^:\n]+):(.*)", source.text)
    stated = {sheets.column_name(key): sheets.cell_text(value) for key, value in facts}
    names = {
        key.rpartition("_")[2]: name
        for key, name in stated.items()
        if key.startswith("alternative_name_")
    }
    if len(set(names.values())) < len(names):
        names = {number: f"{name} ({number})" for number, name in names.items()}
    rows: list[tuple[int, str, str, int]] = []
    voters = 0
    for number, line in enumerate(source.text.splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        found = re.fullmatch(r"\s*(\d{1,9})\s*:([\d\s,{}]*)", line)
        order = re.findall(r"\d+", found[2]) if found else []
        if not found or not set(order) <= set(names):
            raise InputError(
                f"{source.path}, line {number}: this is no count and order of the alternatives "
                "named above."
            )
        count = int(found[1])
        if len(rows) + count * max(len(order), 1) > sheets.MAX_ROWS:
            raise InputError(f"{source.path} would give more than {sheets.MAX_ROWS:,} rows.")
        if re.search(r"\{[^}]*,", found[2]):
            source.left_out.append((source.label, number, "its ranking has a tie"))
        else:
            for voter in range(voters + 1, voters + count + 1):
                observer = source.own_name(f"voter{voter}")
                rows += [
                    (number, observer, names[item], len(order) - place)
                    for place, item in enumerate(order)
                ]
        voters += count
    if stated.get("number_voters", str(voters)) != str(voters):
        raise InputError(
            f"{source.path} states {stated['number_voters']} voters but lists {voters}. Is it cut "
            "short?"
        )
    if source.options.best:
        raise InputError(
            f"{source.path} lists the best first, as all PrefLib files do. Leave out "
            f"{option('best')}."
        )
    table = pd.DataFrame(rows, columns=["row", "observer", "stimulus", "rank"]).set_index("row")
    table["target"] = stated.get("title") or source.path.stem
    source.best = "highest"
    return table.assign(**source.options.values)
