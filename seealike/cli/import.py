import sys
from pathlib import Path
from typing import Any

import click

from seealike.cli._tables import pairs


def _names(typed: str) -> list[str]:
    return [name.strip() for name in typed.split(",") if name.strip().lower() not in ("", "none")]


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The table to write.",
)
@click.option(
    "--format",
    metavar="NAME",
    help="Only where a file is not recognised as one of the formats above.",
)
@click.option(
    "--column",
    "columns",
    metavar="OURS=THEIRS",
    multiple=True,
    callback=pairs,
    help="Which column holds what, as in response=key. Repeat for each.",
)
@click.option(
    "--set",
    "values",
    metavar="OURS=TEXT",
    multiple=True,
    callback=pairs,
    help="A value for every row, as in target=bear or stimulus={folder}/{name}.png.",
)
@click.option(
    "--where",
    metavar="THEIRS=A,B",
    multiple=True,
    callback=pairs,
    help="Keep only the rows with one of these values.",
)
@click.option(
    "--rename",
    metavar="OLD=NEW",
    multiple=True,
    callback=pairs,
    help="Rename a class, key or condition, as in f=animal or condition:90=rotate90.",
)
@click.option(
    "--images",
    type=click.Path(exists=True, path_type=Path),
    help="The stimuli, to find each one's path, class and group.",
)
@click.option(
    "--best",
    type=click.Choice(["lowest", "highest"]),
    help="Rankings: the rank of the best or most target-like object. lowest: 1 is first.",
)
@click.option(
    "--models", type=_names, metavar="A,B", help="The observers that are models, or none."
)
@click.option(
    "--observers",
    type=_names,
    metavar="A,B",
    help="Shares without a header: a name for each column.",
)
@click.option("--share-of", metavar="CLASS", help="Shares: the answer that they count, or correct.")
@click.option(
    "--truth-in",
    type=click.Choice(["rows", "columns"]),
    help="A confusion matrix: where the true classes are.",
)
@click.option("--rt-unit", type=click.Choice(["ms", "s"]), help="The unit of response times.")
def command(files: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Turn other tools' files, or folders of them, into a table of rankings or choices.

    Formats: model-vs-human, jspsych, psiturk, psychopy, mturk, preflib, wide-ranks, shares,
    confusion, and csv for any other sheet. What a file does not tell, you are asked.
    """
    from seealike.analysis.importers import Question, import_files

    while True:
        try:
            imported = import_files(files, **options)
            break
        except Question as question:
            if not sys.stdin.isatty():
                raise
            kind: Any = (
                click.Choice(question.choices, case_sensitive=False) if question.choices else _names
            )
            answer = click.prompt(question.question, type=kind, prompt_suffix=" ")
            if question.key:
                answer = options[question.option] | {question.key: answer}
            options[question.option] = answer
    imported.write(out)
    click.echo(imported.summary(out))
