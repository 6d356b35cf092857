"""Any sheet or JSON with a row for each answer, or for each pair of which one won."""

import dataclasses
import itertools
import re

import pandas as pd

from seealike.analysis.importers import cells, columns, trials
from seealike.analysis.importers.source import Source

_WINNER = re.compile(r"(candidate|item|image)?(winner|won|chosen|preferred|selected)")
_LOSER = re.compile(r"(candidate|item|image)?(loser|lost|(not|un)(chosen|preferred|selected))")
_FIRST_WON = re.compile(r"(is)?(a|left|first)(wins|won|chosen|preferred|selected)")
_SIDES = (("left", "right"), ("first", "second"), ("a", "b"), ("1", "2"))
_NEITHER = cells.MISSING | {"tie", "draw", "equal", "same", "both", "neither"}


def recognises(source: Source) -> bool:
    return True


def read(source: Source) -> pd.DataFrame:
    options = source.options
    rows = source.sheet([name for name in options.columns.values() if source.has_columns(name)])
    if not any(map(options.gives, ("stimulus", "rank", "response"))):
        rows, pair = _loser_and_winner(source, rows)
        if pair:
            _ask_for_judges(source, rows, pair.split(","))
            source.options = dataclasses.replace(
                options,
                columns={**options.columns, "stimulus": pair},
                values={**options.values, "rank": "1,2"},
                best="highest",
            )
    return trials.to_table(source, rows, trials.Layout())


def _ask_for_judges(source: Source, rows: pd.DataFrame, pair: list[str]) -> None:
    """Nameless judgements of one pair may be a crowd's, and only the first would count."""
    if source.options.gives("observer") or columns.named(rows, "observer"):
        return
    if pd.Series(map(frozenset, rows[pair].to_numpy())).duplicated().any():
        more = (
            f": {columns.FILE_NAME} if the file is one person's, or {columns.ROW_NUMBER} to count "
            "each row as another judge"
        )
        choices = [*columns.of_file(rows.drop(columns=pair)), columns.FILE_NAME, columns.ROW_NUMBER]
        raise columns.ask(source, "observer", "the observer", choices, more)


def _loser_and_winner(source: Source, rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows, and their two columns of a pair's loser and winner, if the file has pairs."""
    winner, loser, first_won = (
        next((name for name in rows.columns if pattern.fullmatch(columns.bare(name))), "")
        for pattern in (_WINNER, _LOSER, _FIRST_WON)
    )
    if winner and loser:
        return rows, f"{loser},{winner}"
    has_right_answers = any(columns.named(rows, ours) for ours in ("truth", "right_key", "scored"))
    if has_right_answers or not (winner or first_won):
        return rows, ""
    for name, sides in itertools.product(rows.columns, _SIDES):
        found = re.fullmatch(rf"(.*[_.]|[a-z]+(?=\d)|){sides[0]}([_.].*|)", name)
        if not found or (other := found[1] + sides[1] + found[2]) not in rows:
            continue
        said = rows[winner or first_won].str.casefold()
        if not winner:
            first, second = said.isin(cells.TRUE), said.isin(cells.FALSE)
        else:
            first, second = (said.eq(rows[side].str.casefold()) for side in (name, other))
            if not (first | second | said.isin(_NEITHER)).all():  # Then it may name the side.
                first, second = said.isin([name, sides[0]]), said.isin([other, sides[1]])
        if (first | second | said.isin(_NEITHER)).all() and (first != second).any():
            pairs = rows.drop(columns=[name, other, winner or first_won]).assign(
                winner=rows[name].where(first, rows[other]),
                loser=rows[other].where(first, rows[name]),
            )
            source.notes.append(f"Of {name} and {other}, {winner or first_won} tells the winner.")
            return source.drop(pairs, first == second, "neither won"), "loser,winner"
    return rows, ""
